package suggest

import (
	"fmt"
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	names := []string{"maxPlates", "plates", "int", "x", "float", "скорость"}
	for name, want := range map[string]string{
		"maxplate": "maxPlates", "max_plates": "maxPlates", "plate": "plates", "itn": "int", "flaot": "float", "скорост": "скорость",
		"ｉｎｔ": "int", "y": "", "": "", "rudder": "", "int": "", strings.Repeat("a", 1<<20): "",
	} {
		if want != "" {
			want = fmt.Sprintf("; did you mean %q?", want)
		}
		if got := Hint(name, names); got != want {
			t.Errorf("Hint(%.20q) = %q, want %q", name, got, want)
		}
	}
}

func TestHintTellsLookalikesApart(t *testing.T) {
	if got := Hint("e\u0301", []string{"\u00e9"}); !strings.Contains(got, `("\u00e9", not "e\u0301")`) {
		t.Errorf("got %s", got)
	}
}
