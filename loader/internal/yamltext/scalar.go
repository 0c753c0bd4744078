package yamltext

import (
	"regexp"
	"strings"
)

// Scalar returns one value as it was typed, and speaks up where YAML took some of it for a comment, a tag or an anchor.
func (f *File) Scalar(p Pair, label string) (string, bool) {
	n := p.Value
	switch {
	case n.Kind != ScalarNode:
		f.Fail(f.At(n), "%s takes one value, not %s; if it is text, put it in quotes", label, Describe(n))
		return "", false
	case IsPlain(n) && n.Anchor != "" && !strings.Contains(f.text, "*"+n.Anchor):
		f.Warn(f.At(n), "%s is %s, since YAML takes &%s for an anchor, which nothing uses; put the text in quotes, or remove the anchor",
			label, QuoteShort(n.Value), n.Anchor)
	case IsPlain(n) && strings.HasPrefix(f.from(n), "!"):
		f.Fail(f.At(n), `YAML takes "!" for a tag; put the text in quotes`)
		return "", false
	case IsEmpty(n):
		if comment := f.commentAfter(p.Key); comment != "" {
			f.Fail(f.At(p.Key), "%s has no value, since YAML takes %s for a comment; put it in quotes", label, comment)
			return "", false
		}
	case IsPlain(n) && IsNull(n):
		f.Warn(f.At(n), `%s is the text %q, not an empty value; write "" for that, or put the text in quotes`, label, n.Value)
	case IsPlain(n):
		if comment := f.commentAfter(n); comment != "" {
			f.Warn(f.At(n), "%s is %s, since YAML takes %s for a comment; put the text in quotes, or a space after the #",
				label, QuoteShort(n.Value), comment)
		}
	}
	return n.Value, true
}

// CheckItems speaks up where an item of a list of text is only a comment, as "- #ff0000" is.
func (f *File) CheckItems(list *Node) {
	for _, item := range list.Content {
		if list.Kind == SequenceNode && IsEmpty(item) {
			if comment := f.commentAfter(item); comment != "" {
				f.Fail(f.At(item), "this item has no value, since YAML takes %s for a comment; put it in quotes", comment)
			}
		}
	}
}

var tightComment = regexp.MustCompile(`^:?\s+(#[^\s#]\S*)`)

// commentAfter returns the first word of a comment right after n that has no space after its #.
func (f *File) commentAfter(n *Node) string {
	_, after, _ := strings.Cut(f.from(n), n.Value)
	if match := tightComment.FindStringSubmatch(strings.TrimLeft(after, `"'`)); match != nil {
		return match[1]
	}
	return ""
}

// from returns the rest of the line that n starts in, or "" if it has no sign that YAML would take out of a value.
func (f *File) from(n *Node) string {
	if f.marked == nil {
		f.marked = map[int][]rune{}
		number := 0
		for line := range strings.Lines(f.text) {
			number++
			if strings.ContainsAny(line, "#!") && len(line) <= longestTypedLine {
				f.marked[number] = []rune(line)
			}
		}
	}
	line := f.marked[n.Line]
	return string(line[min(max(n.Column-1, 0), len(line)):])
}

// longestTypedLine keeps a program's output, which may be all one line, from being searched once for each value.
const longestTypedLine = 16 << 10
