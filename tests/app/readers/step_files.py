"""Writes small STEP files, without the code under test."""

import numpy as np

from tests.app.readers.files import CUBE_QUADS, box

# A disc with a bore that widens towards its underside: radius and height of each corner.
_PROFILE = [(15, 0), (15, 9), (3, 9), (3, 6), (9, 0)]
COUNTERSINK_VOLUME = np.pi * (15**2 * 9 - 3**2 * 3 - 6 * (9**2 + 9 * 3 + 3**2) / 3)


class Step:
    def __init__(self, prefix=".MILLI."):
        self.entities = []
        length = self.add(f"(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT({prefix},.METRE.))")
        angle = self.add("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))")
        self.space = self.add(
            f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle}))"
            "REPRESENTATION_CONTEXT('',''))"
        )
        application = self.add("APPLICATION_CONTEXT('a; b /* c')")
        self.field = self.add(f"PRODUCT_CONTEXT('',{application},'mechanical')")
        self.stage = self.add(f"PRODUCT_DEFINITION_CONTEXT('',{application},'design')")

    def add(self, text):
        self.entities.append(f"#{len(self.entities) + 1}={text};")
        return f"#{len(self.entities)}"

    def triple(self, kind, values):
        return self.add(f"{kind}('',({','.join(f'{value:.15E}' for value in values)}))")

    def axes(self, origin, up=(0, 0, 1), across=(1, 0, 0)):
        directions = ",".join(self.triple("DIRECTION", vector) for vector in (up, across))
        return self.add(f"AXIS2_PLACEMENT_3D('',{self.triple('CARTESIAN_POINT', origin)},{directions})")

    def definition(self, name, document=None):
        """Returns the product's version too."""
        product = self.add(f"PRODUCT('{name}','{name}','',({self.field}))")
        version = self.add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
        kind, more = ("_WITH_ASSOCIATED_DOCUMENTS", f",({document})") if document else ("", "")
        return self.add(f"PRODUCT_DEFINITION{kind}('','',{version},{self.stage}{more})"), version

    def product(self, name, kind, items, document=None):
        """Returns its definition and its shape."""
        definition = self.definition(name, document)[0]
        shape = self.add(f"{kind}SHAPE_REPRESENTATION('',({','.join(items)}),{self.space})")
        use = self.add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
        self.add(f"SHAPE_DEFINITION_REPRESENTATION({use},{shape})")
        return definition, shape

    def document(self, name, form="file"):
        kind = self.add("DOCUMENT_TYPE('')")
        name = name.replace("\\", "\\\\").replace("'", "''").replace("ü", "\\X2\\00FC\\X0\\")
        if form == "document":
            return self.add(f"DOCUMENT('','{name}','',{kind})")
        if form == "file":
            return self.add(f"DOCUMENT_FILE('{name}','',$,{kind},'',$)")
        file = self.add(f"DOCUMENT_FILE('7','',$,{kind},'',$)")
        role, source = self.add("IDENTIFICATION_ROLE('',$)"), self.add("EXTERNAL_SOURCE(IDENTIFIER(''))")
        self.add(f"APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT('{name}',{role},{source},({file}))")
        managed, version = self.add(f"DOCUMENT('','',$,{kind})"), self.definition("drawer", file)[1]
        self.add(f"DOCUMENT_PRODUCT_EQUIVALENCE('equivalence',$,{managed},{version})")
        return managed

    def content(self):
        header = "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');"
        header += "/* it's made up; */FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
        start, end = (
            ["ISO-10303-21;", "HEADER;", header, "ENDSEC;", "DATA;"],
            ["ENDSEC;", "END-ISO-10303-21;"],
        )
        return "\n".join([*start, *self.entities, *end]).encode()


def step_box(prefix=".MILLI.", sides=6, attached=None):
    """The box as a faceted boundary representation."""
    step, vertices, faces = Step(prefix), box()[0], []
    points = [step.triple("CARTESIAN_POINT", vertex) for vertex in vertices]
    for quad in CUBE_QUADS[:sides]:
        along, across = vertices[[quad[1], quad[3]]] - vertices[quad[0]]
        axes = step.axes(vertices[quad[0]], np.sign(np.cross(along, across)), np.sign(along))
        loop = step.add(f"POLY_LOOP('',({','.join(points[corner] for corner in quad)}))")
        bound, plane = step.add(f"FACE_OUTER_BOUND('',{loop},.T.)"), step.add(f"PLANE('',{axes})")
        faces.append(step.add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
    shell = step.add(f"CLOSED_SHELL('',({','.join(faces)}))")
    definition, _ = step.product("box", "FACETED_BREP_", [step.add(f"FACETED_BREP('',{shell})")])
    if attached:
        step.add(f"APPLIED_DOCUMENT_REFERENCE({step.document(attached)},'',({definition}))")
    return step.content()


def assembly(parts, form="file"):
    """Each part is a file's name and its place along x."""
    step = Step()
    origin, places = step.axes((0, 0, 0)), [step.axes((x, 0, 0)) for _, x in parts]
    whole, whole_shape = step.product("whole", "", [origin, *places])
    for (name, _), place in zip(parts, places, strict=True):
        document = step.document(name, form)
        part, shape = step.product("part", "", [origin], document if form == "document" else None)
        if form != "document":
            step.add(f"APPLIED_DOCUMENT_REFERENCE({document},'',({part}))")
        move = step.add(f"ITEM_DEFINED_TRANSFORMATION('','',{origin},{place})")
        relation = step.add(
            f"(REPRESENTATION_RELATIONSHIP('','',{shape},{whole_shape})"
            f"REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION({move})SHAPE_REPRESENTATION_RELATIONSHIP())"
        )
        use = step.add(f"NEXT_ASSEMBLY_USAGE_OCCURRENCE('','','',{whole},{part},$)")
        placed = step.add(f"PRODUCT_DEFINITION_SHAPE('','',{use})")
        step.add(f"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION({relation},{placed})")
    return step.content()


def countersink(turn, round_off):
    """Its seams lie opposite the surfaces' own x axes, which are off by `round_off`."""
    step = Step()

    def axes(z, up=1):
        return step.axes(turn.apply((0, 0, z)), turn.apply((0, 0, up)), turn.apply((1, round_off, 0)))

    def bound(*sides):
        oriented = [step.add(f"ORIENTED_EDGE('',*,*,{edge},.{sense}.)") for edge, sense in sides]
        loop = step.add(f"EDGE_LOOP('',({','.join(oriented)}))")
        return step.add(f"FACE_BOUND('',{loop},.T.)")

    points = [step.triple("CARTESIAN_POINT", turn.apply((-radius, 0, z))) for radius, z in _PROFILE]
    corners = [step.add(f"VERTEX_POINT('',{point})") for point in points]
    circles = []
    for corner, (radius, z) in zip(corners, _PROFILE, strict=True):
        curve = step.add(f"CIRCLE('',{axes(z)},{radius}.)")
        circles.append(step.add(f"EDGE_CURVE('',{corner},{corner},{curve},.T.)"))
    faces = []
    for start, (radius, z) in enumerate(_PROFILE):
        end = (start + 1) % len(_PROFILE)
        outward, rise = np.subtract(_PROFILE[end], (radius, z))
        if rise == 0:
            surface, is_outside = step.add(f"PLANE('',{axes(z)})"), outward < 0
            bounds = [bound((circles[start], "T")), bound((circles[end], "F"))]
        else:
            along = np.array([-outward, -round_off * outward, rise]) / np.hypot(outward, rise)
            vector = step.add(f"VECTOR('',{step.triple('DIRECTION', turn.apply(along))},1.)")
            line = step.add(f"LINE('',{points[start]},{vector})")
            seam = step.add(f"EDGE_CURVE('',{corners[start]},{corners[end]},{line},.T.)")
            bounds = [bound((circles[start], "T"), (seam, "T"), (circles[end], "F"), (seam, "F"))]
            cone = f"CONICAL_SURFACE('',{axes(z, -1)},{radius}.,{np.pi / 4})"
            surface = step.add(cone if outward else f"CYLINDRICAL_SURFACE('',{axes(z)},{radius}.)")
            is_outside = rise > 0
        faces.append(step.add(f"ADVANCED_FACE('',({','.join(bounds)}),{surface},.{'FT'[int(is_outside)]}.)"))
    shell = step.add(f"CLOSED_SHELL('',({','.join(faces)}))")
    step.product("disc", "ADVANCED_BREP_", [step.add(f"MANIFOLD_SOLID_BREP('',{shell})")])
    return step.content()
