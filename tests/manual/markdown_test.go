package manual

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// A page is what the tests need of a Markdown file.
type page struct {
	blocks  []block
	links   []link
	anchors map[string]bool
}

// A block is a fenced block. Its line is that of the opening fence.
type block struct {
	line     int
	kind     string
	lines    []string
	unclosed bool
}

func (b block) text() string { return strings.Join(b.lines, "\n") + "\n" }

type link struct {
	line   int
	target string
}

var (
	fence      = regexp.MustCompile("^( *)(```+|~~~+)\\s*([^`]*)$")
	heading    = regexp.MustCompile(`^#{1,6} +(.*)`)
	codeSpan   = regexp.MustCompile("`[^`]*`")
	linkTarget = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)|\b(?:src|href)="([^"]+)"`)
)

func parsePage(text string) page {
	p := page{anchors: map[string]bool{}}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		if m := fence.FindStringSubmatch(lines[i]); m != nil {
			b := block{line: i + 1, kind: strings.TrimSpace(m[3])}
			for i++; i < len(lines) && strings.TrimSpace(lines[i]) != m[2]; i++ {
				b.lines = append(b.lines, strings.TrimPrefix(lines[i], m[1]))
			}
			b.unclosed = i == len(lines)
			p.blocks = append(p.blocks, b)
			continue
		}
		if m := heading.FindStringSubmatch(lines[i]); m != nil {
			p.addAnchor(m[1])
		}
		for _, m := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(lines[i], ""), -1) {
			p.links = append(p.links, link{i + 1, m[1] + m[2] + m[3]})
		}
	}
	return p
}

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(title string) {
	name := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_':
			return unicode.ToLower(r)
		}
		return -1
	}, linkTarget.ReplaceAllString(strings.TrimSpace(title), ""))
	unique := name
	for n := 1; p.anchors[unique]; n++ {
		unique = fmt.Sprintf("%s-%d", name, n)
	}
	p.anchors[unique] = true
}
