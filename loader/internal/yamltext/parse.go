package yamltext

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/loader/internal/source"
)

// A File is one file being read. Its faults go to its report.
type File struct {
	*source.Report
	Source source.File

	respaced
	marked  map[int][]rune // the lines of text that hold # or !; found when first needed
	stopped bool
	sampled bool // only its start is read
	aliased int  // values that aliases have stood for so far
	lines   int  // counted when first needed
}

const pieceBytes = 256 << 10

// Read calls each with the root of every document that is not empty; a long list may come as several.
// It reports whether the whole file was parsed, which it is not once the report is full, nor in a sample.
func Read(file source.File, r *source.Report, each func(*File, *Node)) bool {
	if r.Full() {
		return false
	}
	text, ok := file.Text(r)
	f := &File{Report: r, Source: file}
	if !ok || !f.checkCharacters(text) || !f.checkMerged(text) || !f.settleTabs(text) {
		return false
	}
	above := 0
	for rest := f.text; rest != ""; {
		piece, roots, ok := f.parsePiece(rest, above)
		if !ok {
			return false
		}
		for _, root := range roots {
			if !f.admit(root, above) {
				return false
			}
			if content := Resolve(root); !IsNull(content) {
				each(f, content)
			}
			if r.Full() || f.stopped {
				return false
			}
		}
		rest = rest[len(piece):]
		above += strings.Count(piece, "\n")
	}
	return !f.sampled
}

// Stop has [Read] go no further.
func (f *File) Stop() { f.stopped = true }

// At returns where n starts.
func (f *File) At(n *Node) source.Place { return f.placeAt(n.Line, n.Column) }

func (f *File) placeAt(line, column int) source.Place {
	return f.Source.Line(line, max(1, column-f.shift[line]))
}

// StartsWith reports whether the file's text does.
func (f *File) StartsWith(text string) bool { return strings.HasPrefix(f.text, text) }

// Share returns how much of the file lies before n, from 0 to 1.
func (f *File) Share(n *Node) float64 {
	if f.lines == 0 {
		f.lines = strings.Count(f.text, "\n") + 1
	}
	return float64(n.Line-1) / float64(f.lines)
}

func (f *File) checkCharacters(text string) bool {
	offset := strings.IndexFunc(text, func(c rune) bool {
		return c < ' ' && c != '\n' && c != '\t' || c >= 0x7f && c < 0xa0 || c == '\u2028' || c == '\u2029' || c == 0xfffe || c == 0xffff
	})
	if offset >= 0 {
		c := []rune(text[offset:min(offset+4, len(text))])[0]
		f.Fail(f.Source.Offset(text, offset), `remove the control character %U, or write it as \u%04x within double quotes`, c, c)
	}
	return offset < 0
}

func (f *File) checkMerged(text string) bool {
	const marker = "<<<<<<< "
	offset := strings.Index(text, "\n"+marker) + 1
	if offset == 0 && !strings.HasPrefix(text, marker) {
		return true
	}
	f.Fail(f.Source.Offset(text, offset), "a merge conflict starts here; resolve it")
	return false
}

// parsePiece parses the start of a long list by itself, so that the nodes of the whole are never in memory at once.
// Where that could change the meaning, it parses all of rest.
func (f *File) parsePiece(rest string, above int) (piece string, roots []*Node, ok bool) {
	piece = firstPiece(rest)
	if start, ok := f.sample(piece); ok {
		return f.parseLast(start, rest, above)
	}
	if len(piece) <= MaxPieceBytes {
		roots, err := parseDocuments(piece)
		if err == nil && (piece == rest || standsAlone(roots)) {
			return piece, roots, true
		}
	}
	if len(rest) > MaxPieceBytes {
		f.refuseLarge(piece, above)
		return "", nil, false
	}
	if start, ok := f.sample(rest); ok {
		return f.parseLast(start, rest, above)
	}
	return f.parseLast(rest, rest, above)
}

// parseLast parses text, which is rest or a sample of it, as the file's last piece.
func (f *File) parseLast(text, rest string, above int) (piece string, roots []*Node, ok bool) {
	roots, err := parseDocuments(text)
	if err != nil {
		f.failSyntax(text, above, err)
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

func (f *File) refuseLarge(piece string, above int) {
	if len(piece) <= MaxPieceBytes {
		if _, err := parseDocuments(piece); err != nil {
			f.failSyntax(piece, above, err)
			return
		}
	}
	f.Fail(f.Source.Line(above+1, 1), "from here the file is over the limit of %d MiB for YAML that is not "+
		"a plain list of smaller items without anchors; split it", MaxPieceBytes>>20)
}

func standsAlone(roots []*Node) bool {
	if len(roots) == 0 {
		return false
	}
	last := roots[len(roots)-1]
	return last.Kind == yaml.SequenceNode && last.Style == 0 && last.Column == 1 && !hasAnchor(roots)
}

func hasAnchor(nodes []*Node) bool {
	for _, n := range nodes {
		if n.Anchor != "" || hasAnchor(n.Content) {
			return true
		}
	}
	return false
}

func parseDocuments(text string) (roots []*Node, err error) {
	defer func() { // yaml.v3 is known to panic on some malformed input.
		if p := recover(); p != nil {
			roots, err = nil, fmt.Errorf("%v", p)
		}
	}()
	// Without a final newline, a | value would lack its own.
	decoder := yaml.NewDecoder(strings.NewReader(strings.TrimSuffix(text, "\n") + "\n"))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}
