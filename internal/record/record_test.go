package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARecordOnlyGrows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.txt")
	for _, step := range []struct {
		facts       string
		add         bool
		fault, file string
	}{
		{"b a", false, "record.txt", ""},
		{"b a b", true, "", "a\nb\n"},
		{"a b", false, "", "a\nb\n"},
		{"a b c", false, command, "a\nb\n"},
		{"a c", false, "would break users", "a\nb\n"},
		{"a c", true, "would break users", "a\nb\n"},
		{"a c b", true, "", "a\nb\nc\n"},
	} {
		err := compare(path, strings.Fields(step.facts), step.add)
		if (err == nil) != (step.fault == "") || err != nil && !strings.Contains(err.Error(), step.fault) {
			t.Errorf("%+v: got the fault %v", step, err)
		}
		if file, _ := os.ReadFile(path); string(file) != step.file {
			t.Errorf("%+v: the record is %q", step, file)
		}
	}
}
