// Command gen writes join_gen.go: the joins and runs of package store, for each number of components.
package main

import (
	"bytes"
	_ "embed"
	"go/format"
	"log"
	"os"
	"strconv"
	"strings"
	"text/template"

	"github.com/ecsql/ecsql/store/internal/state"
)

//go:embed join.tmpl
var source string

// An arity is a number of components.
type arity int

// List repeats a pattern for each component, with its type for @, its variable for $ and its index for #.
func (n arity) List(pattern string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.NewReplacer("@", string(rune('A'+i)), "$", string(rune('a'+i)), "#", strconv.Itoa(i)).Replace(pattern)
	}
	return strings.Join(items, ", ")
}

func main() {
	var arities []arity
	for n := range arity(state.MaxTerms) {
		arities = append(arities, n+1)
	}
	var out bytes.Buffer
	if err := template.Must(template.New("join").Parse(source)).Execute(&out, arities); err != nil {
		log.Fatal(err)
	}
	code, err := format.Source(out.Bytes())
	if err == nil {
		err = os.WriteFile("join_gen.go", code, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
