package durability

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryTestThatThePageNamesExists(t *testing.T) {
	root := os.DirFS("../..")
	var tests strings.Builder
	must(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, path)
		tests.Write(source)
		return err
	}))
	page, err := fs.ReadFile(root, "docs/durability.md")
	must(t, err)
	for _, match := range regexp.MustCompile("`((?:Test|Fuzz)\\w+)`").FindAllStringSubmatch(string(page), -1) {
		if !strings.Contains(tests.String(), "\nfunc "+match[1]+"(") {
			t.Errorf("there is no %s", match[1])
		}
	}
}
