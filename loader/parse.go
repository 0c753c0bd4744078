package loader

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"gopkg.in/yaml.v3"
)

// A file is one YAML file being read.
type file struct {
	*report
	respaced
	path    string
	marked  map[int][]rune // the lines of text that hold # or !; found when first needed
	aliased int            // values that aliases have stood for so far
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
