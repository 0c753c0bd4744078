package loader

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"
)

// A file is one YAML file being read.
type file struct {
	*report
	respaced
	path    string
	lines   []string // of text; split when first needed
	aliased int      // values that aliases have stood for so far
}

const pieceBytes = 256 << 10

// readYAML calls each with the root of every document that is not empty; a long list may come as several.
// It reports whether the whole file could be parsed.
func readYAML(fsys fs.FS, path string, r *report, each func(*file, *yaml.Node)) bool {
	text, ok := readText(fsys, path, r)
	f := &file{report: r, path: path}
	if !ok || !f.checkCharacters(text) || !f.checkMerged(text) || !f.settleTabs(text) {
		return false
	}
	for rest, above := f.text, 0; rest != ""; {
		piece, roots, ok := f.parsePiece(rest, above)
		if !ok {
			return false
		}
		for _, root := range roots {
			if !f.admit(root, above) {
				return false
			} else if root = resolve(root); !isNull(root) {
				each(f, root)
			}
		}
		rest, above = rest[len(piece):], above+strings.Count(piece, "\n")
	}
	return true
}

func (f *file) checkCharacters(text string) bool {
	offset := strings.IndexFunc(text, func(c rune) bool {
		return c < ' ' && c != '\n' && c != '\t' || c >= 0x7f && c < 0xa0 || c == '\u2028' || c == '\u2029' || c == 0xfffe || c == 0xffff
	})
	if offset >= 0 {
		c := []rune(text[offset:min(offset+4, len(text))])[0]
		f.fail(placeIn(f.path, text, offset), `remove the control character %U, or write it as \u%04x within double quotes`, c, c)
	}
	return offset < 0
}

func (f *file) checkMerged(text string) bool {
	const marker = "<<<<<<< "
	offset := strings.Index(text, "\n"+marker) + 1
	if offset == 0 && !strings.HasPrefix(text, marker) {
		return true
	}
	f.fail(placeIn(f.path, text, offset), "a merge conflict starts here; resolve it")
	return false
}

// parsePiece parses the start of a long list by itself, so that the nodes of the whole are never in memory at once.
// Where that could change the meaning, it parses all of rest.
func (f *file) parsePiece(rest string, above int) (piece string, roots []*yaml.Node, ok bool) {
	piece = firstPiece(rest)
	if len(piece) <= maxPieceBytes {
		roots, err := parseDocuments(piece)
		if err == nil && (piece == rest || standsAlone(roots)) {
			return piece, roots, true
		}
	}
	if len(rest) > maxPieceBytes {
		f.refuseLarge(piece, above)
		return "", nil, false
	}
	roots, err := parseDocuments(rest)
	if err != nil {
		f.failSyntax(rest, above, err)
	}
	return rest, roots, err == nil
}

func firstPiece(text string) string {
	if len(text) > pieceBytes {
		if cut := strings.Index(text[pieceBytes:], "\n- "); cut >= 0 {
			return text[:pieceBytes+cut+1]
		}
	}
	return text
}

func (f *file) refuseLarge(piece string, above int) {
	if len(piece) <= maxPieceBytes {
		if _, err := parseDocuments(piece); err != nil {
			f.failSyntax(piece, above, err)
			return
		}
	}
	f.fail(place{f.path, above + 1, 1}, "from here the file is over the limit of %d MiB for YAML that is not "+
		"a plain list of smaller items without anchors; split it", maxPieceBytes>>20)
}

func standsAlone(roots []*yaml.Node) bool {
	if len(roots) == 0 {
		return false
	}
	last := roots[len(roots)-1]
	return last.Kind == yaml.SequenceNode && last.Style == 0 && last.Column == 1 && !hasAnchor(roots)
}

func hasAnchor(nodes []*yaml.Node) bool {
	for _, n := range nodes {
		if n.Anchor != "" || hasAnchor(n.Content) {
			return true
		}
	}
	return false
}

func parseDocuments(text string) (roots []*yaml.Node, err error) {
	defer func() { // yaml.v3 is known to panic on some malformed input.
		if p := recover(); p != nil {
			roots, err = nil, fmt.Errorf("%v", p)
		}
	}()
	// Without a final newline, a | value would lack its own.
	decoder := yaml.NewDecoder(strings.NewReader(strings.TrimSuffix(text, "\n") + "\n"))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

func problem(err error) string { return errorPrefix.ReplaceAllString(err.Error(), "") }

// failSyntax finds the line at fault as the end of the shortest start of the text that has the same problem, since
// yaml.v3 often names the line where the enclosing block began.
func (f *file) failSyntax(text string, above int, err error) {
	lines := strings.SplitAfter(text, "\n")
	i := sort.Search(len(lines)-1, func(i int) bool {
		_, other := parseDocuments(strings.Join(lines[:i+1], ""))
		return other != nil && problem(other) == problem(err)
	})
	if strings.HasPrefix(lines[i], "```") {
		f.fail(f.placeAt(above+i+1, 1), "this line is a Markdown fence, not YAML; remove it")
		return
	}
	column := 1 + len(lines[i]) - len(strings.TrimLeft(lines[i], " "))
	f.fail(f.placeAt(above+i+1, column), "this is not valid YAML: %s%s", problem(err), advice(problem(err)))
}

func advice(problem string) string {
	for _, known := range [][2]string{
		{"mapping values", `check the indentation, and put text that holds ": " in quotes`},
		{"expected key", "check the indentation and the quotes"},
		{"'-' indicator", "check the indentation"},
		{"block sequence", `check the indentation, and put text that starts with "- " in quotes`},
		{"expected ':'", "a key needs a colon and a space after it"},
		{"expected ','", "close the bracket, and put text that holds punctuation in quotes"},
		{"end of stream", "close the quote"},
		{"escape", `within double quotes, write a backslash as \\`},
		{"cannot start any token", "put the text in quotes"},
		{"unknown anchor", `put text that starts with "*" in quotes`},
		{"max depth", fmt.Sprintf("the limit on nesting is %d", maxDepth)},
	} {
		if strings.Contains(problem, known[0]) {
			return "; " + known[1]
		}
	}
	return ""
}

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
