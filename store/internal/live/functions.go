package live

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

func (s *Session) noise(args virtual.Values, out virtual.Result) {
	if s.View == nil { // The lookup tables are being filled.
		return
	}
	h := sqlvalue.NewNoise(s.View.Seed, s.View.Tick)
	for i := range args.Len() {
		h = h.Add(args.At(i).Get())
	}
	out.Float(h.Float())
}

// replaceSlowFunctions puts searches that take linear time in the place of SQLite's. Those can take the product of their
// arguments' lengths, and nothing can interrupt a function.
func (s *Session) replaceSlowFunctions() error {
	return errors.Join(s.module.Function("instr", 2, true, instr), s.module.Function("replace", 3, true, replace))
}

func instr(args virtual.Values, out virtual.Result) {
	haystack, needle := args.At(0), args.At(1)
	if haystack.Null() || needle.Null() {
		return
	} else if haystack.IsBlob() && needle.IsBlob() {
		out.Int(int64(bytes.Index(haystack.Blob(), needle.Blob()) + 1))
		return
	}
	text, wanted := haystack.Text(), needle.Text()
	at := bytes.Index(text, wanted)
	if at < 0 || at > 0 && !utf8.RuneStart(wanted[0]) { // A match starts where a character does.
		out.Int(0)
		return
	}
	characters := int64(1)
	for i := 1; i <= at; i++ {
		if utf8.RuneStart(text[i]) {
			characters++
		}
	}
	out.Int(characters)
}

func replace(args virtual.Values, out virtual.Result) {
	if args.At(0).Null() || args.At(1).Null() {
		return
	}
	text, old := args.At(0).Text(), args.At(1).Text()
	if len(old) == 0 || old[0] == 0 {
		out.Text(string(text))
		return
	} else if args.At(2).Null() {
		return
	}
	with := args.At(2).Text()
	if int64(len(text))+int64(bytes.Count(text, old))*int64(len(with)-len(old)) > maxLength {
		out.TooBig()
		return
	}
	out.Text(string(bytes.ReplaceAll(text, old, with)))
}
