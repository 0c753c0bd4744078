package patch

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/ecsql/ecsql/internal/sentinel"
)

// A reader takes bytes apart. After its first fault it has none left, so every read gives zero and every loop ends.
type reader struct {
	rest []byte
	size int
	err  error
}

func damaged(format string, args ...any) error {
	return sentinel.Errorf(ErrBadPatch, "the patch is damaged: "+format, args...)
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = damaged("at byte %d, %s", r.size-len(r.rest), fmt.Sprintf(format, args...))
	}
	r.rest = nil
}

// bytes returns the next n bytes, or none if there are fewer.
func (r *reader) bytes(n int) []byte {
	if n > len(r.rest) {
		r.fail("it ends too soon")
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte {
	if b := r.bytes(1); len(b) > 0 {
		return b[0]
	}
	return 0
}

func (r *reader) uvarint() uint64 {
	n, length := binary.Uvarint(r.rest)
	if length <= 0 {
		r.fail("a number is cut short or too long")
		return 0
	}
	r.rest = r.rest[length:]
	return n
}

func (r *reader) varint() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// upTo reads a number that cannot be above a limit.
func (r *reader) upTo(limit int64, what string) int64 {
	n := r.uvarint()
	if n > uint64(limit) {
		r.fail("%s is %d, above %d", what, n, limit)
		return 0
	}
	return int64(n)
}

// count reads the length of a list whose items each take at least some bytes, so that it cannot ask for memory that
// the input does not account for.
func (r *reader) count(bytesEach int, what string) int {
	n := r.uvarint()
	if n > uint64(len(r.rest)/bytesEach) {
		r.fail("it is too short to have %d %s", n, what)
		return 0
	}
	return int(n)
}

func (r *reader) text() string { return string(r.bytes(r.count(1, "bytes of text"))) }

func (r *reader) name() string {
	name := r.text()
	if !utf8.ValidString(name) {
		r.fail("the name %.60q is not UTF-8", name)
	}
	return name
}
