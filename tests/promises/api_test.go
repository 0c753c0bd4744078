package promises

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/record"
)

const module = "github.com/ecsql/ecsql"

var (
	internal    = regexp.MustCompile(`/internal(/|$)`)
	notReleased = regexp.MustCompile(`^` + module + `/(cmd|examples|tests)/`)
)

func TestReleasedAPI(t *testing.T) {
	record.Check(t, "testdata/api.txt", apiFacts(publicPackages(t)))
}

// publicPackages reads the types of every package that is for users, from what the compiler made of it.
func publicPackages(t *testing.T) []*types.Package {
	list := func(args ...string) string {
		cmd := exec.Command("go", append([]string{"list"}, args...)...)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	var paths []string
	for line := range strings.Lines(list("-f", "{{.ImportPath}} {{.Dir}}", module+"/...")) {
		path, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		// Reading the folder tells go test's cache that the result depends on its files.
		if _, err := os.ReadDir(dir); err != nil {
			t.Fatal(err)
		} else if !internal.MatchString(path) && !notReleased.MatchString(path) {
			paths = append(paths, path)
		}
	}
	compiled := map[string]string{}
	for line := range strings.Lines(list(append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	from := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	packages := make([]*types.Package, len(paths))
	for i, path := range paths {
		var err error
		if packages[i], err = from.Import(path); err != nil {
			t.Fatal(err)
		}
	}
	return packages
}

// The first release of a package, and of an internal one that it uses.
const (
	samplePublic = `package p
import "` + module + `/internal/in"
const Size = 32
const (A Kind = iota; B)
var ErrFull error
type Kind uint8
type Handle = in.Handle
type Options struct { Rate float64; Name string "db"; base; in.Counts; Hook func(n int) }
type base struct { Depth int }
func (base) Len() int
type Key struct { hidden int }
type Table[T any] struct { rows []T }
func (t Table[T]) Get(h Handle) (T, bool)
func (t Table[T]) term() T
func Bind[T any, N ~int | ~int64](name string, more ...N) Table[T] { panic(0) }
type Term[T any] interface { term() T }
type Source interface { Next() <-chan map[string][2]int }
func Open() *in.File
`
	sampleInternal = `package in
type Handle int64
func (h Handle) Valid() bool
type Counts struct { Ticks int }
type File struct { Path string }
type Unused struct { Field int }
`
)

func TestBreaksOfTheAPIAreCaught(t *testing.T) {
	released := sampleFacts(t, strings.NewReplacer())
	broken := func(pairs []string) []string {
		if !strings.Contains(samplePublic+sampleInternal, pairs[0]) {
			t.Fatalf("the sample has no %q", pairs[0])
		}
		return record.Missing(released, sampleFacts(t, strings.NewReplacer(pairs...)))
	}
	for _, change := range [][]string{
		{"Size = 32", "Size = 64"},
		{"Size = 32", "Size int = 32"},
		{"iota; B", "iota; New; B"},
		{"var ErrFull", "var errFull"},
		{"Kind uint8", "Kind int8"},
		{"Handle = in.Handle", "Handle in.Handle"},
		{"Handle int64", "Handle int32"},
		{"Valid() bool", "Valid() error"},
		{"(h Handle) Valid", "(h *Handle) Valid"},
		{"Rate float64", "Rate float32"},
		{`"db"`, `"json"`},
		{"Depth int", "depth int"},
		{"(base) Len", "(base) len"},
		{"in.Counts;", "Counts in.Counts;"},
		{"Ticks int", "Ticks int64"},
		{"func(n int)", "func(n int) error"},
		{"hidden int", "hidden []int"},
		{"(T, bool)", "(*T, bool)"},
		{"func (t Table[T]) term() T", ""},
		{"Bind[T any", "Bind[T comparable"},
		{"~int | ~int64", "~int | int64"},
		{"...N", "[]N"},
		{"Source interface {", "Source interface { Close();"},
		{"Source interface {", "Source interface { seal();"},
		{"<-chan", "chan<-"},
		{"[2]int", "[3]int"},
		{"Path string", "Path []byte"},
	} {
		if len(broken(change)) == 0 {
			t.Errorf("%q is not caught", change)
		}
	}
	for _, change := range [][]string{
		{"iota; B", "iota; B; C"},
		{"Rate float64", "Fast bool; Rate float64"},
		{"type Key", "func New() Key\ntype Key"},
		{"hidden int", "other string"},
		{"name string", "title string"},
		{"func(n int)", "func(int)"},
		{"(t Table[T]) Get(h Handle) (T, bool)", "(t Table[R]) Get(h in.Handle) (row R, ok bool)"},
		{"in.Handle", "in.ID", "Handle int64", "ID int64", "(h Handle) Valid", "(h ID) Valid"},
		{"interface { term() T", "interface { Name() string; term() T", "func Open", "func (Table[T]) Name() string\nfunc Open"},
		{"Field int", "Field string"},
	} {
		if facts := broken(change); len(facts) > 0 {
			t.Errorf("%q is harmless, but breaks %q", change, facts)
		}
	}
}

type sampleImporter struct{ internal *types.Package }

func (i sampleImporter) Import(string) (*types.Package, error) { return i.internal, nil }

func sampleFacts(t *testing.T, change *strings.Replacer) []string {
	files := token.NewFileSet()
	compile := func(path, source string, from types.Importer) *types.Package {
		file, err := parser.ParseFile(files, path, change.Replace(source), 0)
		if err != nil {
			t.Fatal(err)
		}
		p, err := (&types.Config{Importer: from, IgnoreFuncBodies: true}).Check(path, files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	in := compile(module+"/internal/in", sampleInternal, nil)
	return apiFacts([]*types.Package{compile(module+"/p", samplePublic, sampleImporter{in})})
}
