package yamltext

// settleTabs reads tabs in indentation at each usual width, and accepts them if those that give valid YAML agree.
func (f *File) settleTabs(text string) bool {
	f.respaced = respace(text, 4)
	if f.firstTab == 0 {
		return true
	}
	if len(text) > MaxPieceBytes {
		f.Fail(f.Source.Line(f.firstTab, 1), "a file of over %d MiB cannot be indented with tabs; use spaces", MaxPieceBytes>>20)
		return false
	}
	if start, ok := f.sample(text); ok {
		text = start
	}
	var agreed []landmark
	for _, width := range []int{4, 8, 2} {
		candidate := respace(text, width)
		roots, err := parseDocuments(candidate.text)
		if err != nil {
			continue
		}
		shape := outline([]landmark{}, roots, 0, false)
		if agreed == nil {
			f.respaced = candidate
			agreed = shape
		} else if line := firstDifference(agreed, shape); line > 0 {
			f.Fail(f.Source.Line(line, 1), "where this line belongs depends on how wide a tab is; indent with spaces")
			return false
		}
	}
	if agreed == nil {
		f.Warn(f.Source.Line(f.firstTab, 1), "this line is indented with a tab, which may be the cause of the next fault; indent with spaces")
	}
	return true
}

// A landmark is where a scalar stands in the structure.
type landmark struct{ line, depth int }

func outline(marks []landmark, nodes []*Node, depth int, items bool) []landmark {
	for _, n := range nodes {
		switch {
		case items && IsUnderIndented(n):
			marks = outline(outline(marks, n.Content[:1], depth+1, false), n.Content[2:], depth+2, false)
		case len(n.Content) > 0:
			marks = outline(marks, n.Content, depth+1, n.Kind == SequenceNode)
		case !IsEmpty(n):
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
