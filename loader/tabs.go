package loader

import "gopkg.in/yaml.v3"

// settleTabs reads tabs in indentation at each usual width, and accepts them if those that give valid YAML agree.
func (f *file) settleTabs(text string) bool {
	if f.respaced = respace(text, 4); f.firstTab == 0 {
		return true
	} else if len(text) > maxPieceBytes {
		f.fail(place{f.path, f.firstTab, 1}, "a file of over %d MiB cannot be indented with tabs; use spaces", maxPieceBytes>>20)
		return false
	}
	var agreed []landmark
	for _, width := range []int{4, 8, 2} {
		candidate := respace(text, width)
		roots, err := parseDocuments(candidate.text)
		if err != nil {
			continue
		}
		if shape := outline([]landmark{}, roots, 0, false); agreed == nil {
			f.respaced, agreed = candidate, shape
		} else if line := firstDifference(agreed, shape); line > 0 {
			f.fail(place{f.path, line, 1}, "where this line belongs depends on how wide a tab is; indent with spaces")
			return false
		}
	}
	if agreed == nil {
		f.warn(place{f.path, f.firstTab, 1}, "this line is indented with a tab, which may be the cause of the next fault; indent with spaces")
	}
	return true
}

// A landmark is where a scalar stands in the structure.
type landmark struct{ line, depth int }

func outline(marks []landmark, nodes []*yaml.Node, depth int, items bool) []landmark {
	for _, n := range nodes {
		switch {
		case items && isUnderIndented(n):
			marks = outline(outline(marks, n.Content[:1], depth+1, false), n.Content[2:], depth+2, false)
		case len(n.Content) > 0:
			marks = outline(marks, n.Content, depth+1, n.Kind == yaml.SequenceNode)
		case !isEmpty(n):
			marks = append(marks, landmark{n.Line, depth})
		}
	}
	return marks
}

func firstDifference(a, b []landmark) (line int) {
	if len(a) < len(b) {
		a, b = b, a
	}
	for i, mark := range a {
		if i >= len(b) || mark != b[i] {
			return mark.line
		}
	}
	return 0
}
