package yamltext

import (
	"regexp"
	"slices"
	"strings"
)

// sampleBytes is how much a sample has of YAML that cannot be parsed in pieces.
const sampleBytes = 1 << 20

// sample returns the start of a long text as valid YAML, if the report asks for samples and that can be done.
func (f *File) sample(text string) (string, bool) {
	if !f.Sampling || f.sampled || len(text) < 2*sampleBytes {
		return "", false
	}
	for _, end := range []string{"\n", ","} {
		cut := strings.LastIndex(text[:sampleBytes], end)
		if cut < sampleBytes/2 {
			continue
		}
		start := text[:cut] + "\n" + closers(text[:cut])
		if _, err := parseDocuments(respace(start, 4).text); err == nil {
			f.sampled = true
			f.Sampled = true
			return start, true
		}
	}
	return "", false
}

var quotedText = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`)

// closers returns the brackets that text seems to leave open, closed.
func closers(text string) string {
	var open []byte
	for _, c := range []byte(quotedText.ReplaceAllString(text, "")) {
		switch {
		case c == '[':
			open = append(open, ']')
		case c == '{':
			open = append(open, '}')
		case len(open) > 0 && c == open[len(open)-1]:
			open = open[:len(open)-1]
		}
	}
	slices.Reverse(open)
	return string(open)
}
