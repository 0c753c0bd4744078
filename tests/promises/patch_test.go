package promises

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// testdata/patches has bytes of format 1, and what each must read as. They are for a world with the declarations in
// schema.json: whole.patch leads from nothing to a version, and change.patch from there to the next.
func sample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "patches", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func samplePatch(t *testing.T, name string) *store.Patch {
	t.Helper()
	p := new(store.Patch)
	if err := p.UnmarshalBinary(sample(t, name+".patch")); err != nil {
		t.Fatal(err)
	}
	return p
}

func listEdits(p *store.Patch) []byte {
	var text []byte
	for e := range p.Edits() {
		text = fmt.Appendf(text, "%d %s %s[%d].%s: %#v to %#v\n", e.Handle, e.Kind, e.Component, e.Instance, e.Field, e.Before, e.After)
	}
	return text
}

func TestReleasedPatchesReadAsTheyDid(t *testing.T) {
	for _, name := range []string{"whole", "change", "forward"} {
		if got, want := listEdits(samplePatch(t, name)), sample(t, name+".txt"); !bytes.Equal(got, want) {
			t.Errorf("%s.patch reads as\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestReleasedPatchesApplyAsTheyDid(t *testing.T) {
	var declared schema.Schema
	if err := declared.UnmarshalJSON(sample(t, "schema.json")); err != nil {
		t.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: &declared})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	digests := strings.Fields(string(sample(t, "digests.txt")))
	change := samplePatch(t, "change")
	for i, p := range []*store.Patch{samplePatch(t, "whole"), change, change.Inverse(), samplePatch(t, "forward")} {
		err := w.Update(func(tx *store.Tx) error {
			if err := tx.Apply(p); err != nil || tx.Digest() == digests[i%2] {
				return err
			}
			return fmt.Errorf("the digest is %s, want %s", tx.Digest(), digests[i%2])
		})
		if err != nil {
			t.Fatalf("patch %d: %v", i, err)
		}
	}
}

// history.db has the same two versions as its ticks 1 and 2.
func TestAReleasedHistoryLeadsWhereItDid(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.db")
	if err := os.WriteFile(path, unzipped(t, sample(t, "history.db.gz")), 0o644); err != nil {
		t.Fatal(err)
	}
	for i, want := range strings.Fields(string(sample(t, "digests.txt"))) {
		w, err := store.Open(path, store.Options{At: store.AtTick(int64(i + 1))})
		if err != nil {
			t.Fatal(err)
		}
		defer w.Close()
		err = w.View(func(tx *store.Tx) error {
			var causes string
			if err := tx.Get(&causes, "SELECT group_concat(DISTINCT cause) FROM ecs_history WHERE handle = 1 AND tick = ?", i+1); err != nil {
				return err
			}
			if tx.Digest() != want || causes != []string{"tick", "mend,sample"}[i] {
				t.Errorf("tick %d has the digest %s and the causes %q, want %s", i+1, tx.Digest(), causes, want)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func unzipped(t *testing.T, data []byte) []byte {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}
