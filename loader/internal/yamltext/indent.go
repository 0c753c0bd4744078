package yamltext

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ecsql/ecsql/loader/internal/source"
)

const blanks = " \t" + source.OddSpaces

var (
	// indentation includes the dashes of list items, since what follows them is indented by them.
	indentation = regexp.MustCompile(`^(?:[` + blanks + `]|-[` + blanks + `])*`)
	blockHeader = regexp.MustCompile(`(?:^|:[ \t]+)(?:[&!]\S+ +)*[|>][-+0-9]*[ \t]*(?:#.*)?$`)
	keyAndSpace = onDemand(`^[\pL\pN\pM_]+[` + blanks + `]*:[` + blanks + `]+`)
)

// A respaced text has only plain spaces where YAML looks for structure.
type respaced struct {
	text     string
	shift    map[int]int // by line, the columns that its indentation grew by
	firstTab int         // the first line that is indented with a tab, or 0
}

// hasOddSpaces searches for each in turn, which in a long text is many times faster than [strings.ContainsAny].
func hasOddSpaces(text string) bool {
	return strings.ContainsFunc(source.OddSpaces, func(space rune) bool { return strings.ContainsRune(text, space) })
}

// respace replaces tabs in indentation, and odd spaces in it and around values. It leaves alone what is inside values.
func respace(text string, tabWidth int) respaced {
	if !strings.Contains(text, "\t") && !hasOddSpaces(text) {
		return respaced{text: text}
	}
	out := respaced{shift: map[int]int{}}
	lines := strings.Split(text, "\n")
	block := blockScalar{parent: -1}
	for i, line := range lines {
		lead, inBlock := block.margin(line, tabWidth)
		if !inBlock {
			lead = indentation.FindString(line)
		}
		spaces := expandTabs(lead, tabWidth)
		rest := line[len(lead):]
		if !inBlock {
			rest = respaceValue(rest)
			block.open(spaces, rest)
		}
		if strings.Contains(lead, "\t") && rest != "" {
			out.shift[i+1] = len(spaces) - utf8.RuneCountInString(lead)
			if out.firstTab == 0 && rest[0] != '#' {
				out.firstTab = i + 1
			}
		}
		lines[i] = spaces + rest
	}
	out.text = strings.Join(lines, "\n")
	return out
}

func expandTabs(lead string, tabWidth int) string {
	var out []byte
	for _, c := range lead {
		if c == '-' {
			out = append(out, '-')
			continue
		}
		out = append(out, ' ')
		for c == '\t' && len(out)%tabWidth != 0 {
			out = append(out, ' ')
		}
	}
	return string(out)
}

// A blockScalar follows the lines of a | or > value, where all beyond the first line's margin is content.
type blockScalar struct {
	parent int // the column that content must lie beyond, or -1 outside a block
	lead   string
}

func (b *blockScalar) open(spaces, rest string) {
	*b = blockScalar{parent: -1}
	if strings.HasPrefix(rest, "#") || !strings.ContainsAny(rest, "|>") || !blockHeader.MatchString(rest) {
		return
	}
	b.parent = len(spaces)
	if rest[0] == '|' || rest[0] == '>' {
		b.parent = strings.LastIndexByte(spaces, '-')
	}
}

func (b *blockScalar) margin(line string, tabWidth int) (lead string, inside bool) {
	lead = line[:len(line)-len(strings.TrimLeft(line, blanks))]
	switch spaces := len(line) - len(strings.TrimLeft(line, " ")); {
	case b.parent < 0:
		return "", false
	case b.lead != "" && strings.HasPrefix(line, b.lead):
		return b.lead, true
	case lead == line:
		return lead, true
	case len(expandTabs(lead, tabWidth)) <= b.parent:
		return "", false
	case spaces > b.parent:
		lead = line[:spaces]
	}
	b.lead = lead
	return lead, true
}

// respaceValue makes plain the odd spaces after a line's key, at its end, and around the punctuation of { } and [ ].
func respaceValue(rest string) string {
	rest = strings.TrimRight(rest, blanks)
	if !strings.ContainsAny(rest, source.OddSpaces) {
		return rest
	}
	key := keyAndSpace().FindString(rest)
	value := []rune(rest[len(key):])
	flow := len(value) > 0 && (value[0] == '{' || value[0] == '[')
	var quote rune
	last := ':' // the last character that is not a space
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case quote == '"' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && strings.ContainsRune(":,{['", last):
			quote, last = c, c
		case !unicode.IsSpace(c):
			last = c
		case i+1 < len(value) && (value[i+1] == '#' || flow && strings.ContainsRune("}]", value[i+1])),
			flow && strings.ContainsRune(":,{[", last):
			value[i] = source.PlainSpace(c)
		}
	}
	return strings.Map(source.PlainSpace, key) + string(value)
}
