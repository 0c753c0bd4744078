package manual

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/ecsql/ecsql"

// With these, .ci/install follows the tutorial on what it has installed.
var (
	installedBin    = flag.String("bin", "", "use the ecsql in this folder, and do not build one")
	installedModule = flag.String("module", "", "use the go.mod and go.sum in this folder, and not the checkout")
)

func TestPages(t *testing.T) {
	root, err := filepath.Abs("../..")
	must(t, err)
	sources, err := readSources(root)
	must(t, err)
	docs, err := os.ReadDir(filepath.Join(root, "docs"))
	must(t, err)
	pages := []string{"README.md"}
	for _, entry := range docs {
		if filepath.Ext(entry.Name()) == ".md" {
			pages = append(pages, filepath.Join("docs", entry.Name()))
		}
	}

	bin := *installedBin
	if bin == "" {
		bin = buildCommand(t)
	}
	for _, name := range pages {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".md"), func(t *testing.T) {
			t.Parallel()
			term := newTerminal(t, bin)
			must(t, os.CopyFS(filepath.Join(term.folder, "examples"), os.DirFS(filepath.Join(root, "examples"))))
			if *installedModule != "" {
				copyModule(t, *installedModule, term.folder)
			} else {
				dependOn(t, root, term)
			}
			for _, fault := range (checkout{root, sources}).check(name, term) {
				t.Error(fault)
			}
		})
	}
}

func buildCommand(t *testing.T) (folder string) {
	folder = t.TempDir()
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", folder, module+"/cmd/ecsql").CombinedOutput(); err != nil {
		t.Fatalf("building the command: %v\n%s", err, out)
	}
	return folder
}

func newTerminal(t *testing.T, bin string) *terminal {
	if _, err := exec.LookPath("bash"); err != nil && os.Getenv("CI") == "" {
		t.Skip("the manual's commands need bash")
	}
	term := &terminal{folder: t.TempDir(), bin: bin, workspace: "off", cwd: filepath.Join(t.TempDir(), "cwd")}
	must(t, writeFile(term.cwd, term.folder))
	return term
}

// dependOn makes the terminal's folder a module that uses the checkout at root. In a workspace the two share compiled
// packages, which under -trimpath they would not with a replace directive.
func dependOn(t *testing.T, root string, term *terminal) {
	term.workspace = filepath.Join(term.folder, "go.work")
	for _, args := range [][]string{{"mod", "init", "game"}, {"work", "init", ".", root}} {
		cmd := exec.Command("go", args...)
		cmd.Dir = term.folder
		cmd.Env = append(os.Environ(), "GOWORK=")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args, err, out)
		}
	}
}

func copyModule(t *testing.T, from, to string) {
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(from, name))
		must(t, err)
		must(t, writeFile(filepath.Join(to, name), string(text)))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
