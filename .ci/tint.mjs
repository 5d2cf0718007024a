// Compiles each file of a folder with Tint, on Dawn's null backend, and fails if any has an error.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "webgpu";

// wgpu takes this, but WGSL forbids a barrier that only some threads reach.
const FAULTY = `@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) thread: u32) {
    if (thread == 0u) { workgroupBarrier(); }
}`;

const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();

async function complaintsAbout(code) {
    // The scope keeps Dawn from printing each error a second time.
    device.pushErrorScope("validation");
    const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
    await device.popErrorScope();
    return messages;
}

const isError = ({ type }) => type === "error";
if (!(await complaintsAbout(FAULTY)).some(isError)) throw new Error("Tint passed a faulty shader.");

const folder = process.argv[2];
const names = readdirSync(folder).sort();
let failures = 0;
for (const name of names) {
    const path = join(folder, name);
    const code = readFileSync(path, "utf8");
    const complaints = await complaintsAbout(code);
    for (const { type, lineNum, message } of complaints) {
        console.log(`${path}:${lineNum}: ${type}: ${message}\n    ${code.split("\n")[lineNum - 1]?.trim()}`);
    }
    failures += complaints.some(isError);
}
console.log(`Tint passed ${names.length - failures} of ${names.length} shaders.`);
// Dawn would keep Node running.
process.exit(failures || !names.length ? 1 : 0);
