"""Operations on finished layers. All but nesting are a set of outlines and a fill rule for the union."""
