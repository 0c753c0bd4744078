package manual

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestFaults checks the checks: each way in which a page can be wrong is found, and a right page passes.
func TestFaults(t *testing.T) {
	root, bin := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		"a_test.go":      "func a() {\n\tone()\n\ttwo()\n\n\tthree()\n}\n",
		"a.go":           "untested()\n",
		"a.template":     "name: a\nparent: b\n",
		"a.sql":          "UPDATE a SET x = :dt;\n",
		".ci/run":        "# go vet ./...\ngo test ./...\n",
		"docs/other.md":  "# Other\n## The `Tx`, and more\n## Twice\n## Twice\n```text\n# Fenced\n```\n",
		"docs/other.png": "",
	} {
		must(t, writeFile(filepath.Join(root, name), text))
	}
	must(t, os.WriteFile(filepath.Join(bin, "ecsql"), []byte("#!/bin/sh\ngrep -q SELECT\n"), 0o777))
	sources, err := readSources(root)
	must(t, err)

	for _, c := range []struct{ page, fault string }{
		{"~~~go\none()\n  two()\nthree()\n~~~", ""},
		{"~~~go\n// …\none()\n// …\nthree()\n// …\n~~~", ""},
		{"~~~go\none()\nthree()\n~~~", `README.md:1: not an excerpt: a_test.go comes closest, but does not go on with "three()"`},
		{"~~~go\nthree()\n// …\none()\n~~~", "not an excerpt"},
		{"~~~go\nuntested()\n~~~", "no go file"},
		{"~~~go\n// …\n~~~", "empty"},
		{"~~~yaml\nparent: b\n~~~", ""},
		{"~~~yaml\nparent: c\n~~~", "no yaml file"},
		{"~~~sql\nUPDATE a SET x = :dt;\n~~~\n~~~sql\nSELECT 1;\n~~~", ""},
		{"~~~sql\nSELEKT 1;\n~~~", "refuses it"},
		{"~~~yaml\n# g/a.template\nname: a\n~~~\n~~~console\n$ cd g\n$ cat a.template\n# g/a.template\nname: a\n~~~", ""},
		{"~~~sql\n-- g/a.sql\nSELECT 1;\n~~~", "no command follows"},
		{"~~~console\n$ echo 'a\n> b' \\\n  c\na\nb c\n$ cat <<END\nd\nEND\nd\n~~~", ""},
		{"~~~console\n$ seq 12\n1\n…\n2\n…\n1…\n$ true\n…\n~~~", ""},
		{"~~~console\n$ echo one\ntwo\n~~~", "but the page shows"},
		{"~~~console\n$ echo one >&2\n~~~", "but the page shows"},
		{"~~~console\n$ echo no; exit 2\nno\n$ echo $?\n2\n~~~", ""},
		{"~~~console\n$ echo fine; echo no; false\nfine\n…\n~~~", "exited with 1"},
		{"~~~console\n$ false | cat\n~~~", "exited with 1"},
		{"~~~console\ntrue\n~~~", "starts with"},
		{"~~~sh\ngo test ./...   # all of it\n~~~", ""},
		{"~~~sh\ngo vet ./...\n~~~", "neither"},
		{"~~~sh\ngo test .\n~~~", "neither"},
		{"\n```\nanything\n```", `README.md:2: unknown kind of block ""`},
		{"~~~text\nanything", "never closed"},
		{"# Top\n[a](#top) [b](docs/other.md#the-tx-and-more) [c](docs/other.md#twice-1) ![d](docs/other.png) `f[T](x)`", ""},
		{"[a](docs/missing.md)", "has no docs/missing.md"},
		{"[a](..)", "has no .."},
		{"[a](docs/other.md#fenced)", "no such heading"},
	} {
		must(t, writeFile(filepath.Join(root, "README.md"), c.page))
		err := errors.Join(checkout{root, sources}.check("README.md", newTerminal(t, bin))...)
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s\ngot the fault %v, want %q", c.page, err, c.fault)
		}
	}
}
