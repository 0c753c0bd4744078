package textfile

import "testing"

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"":                       "",
		"é\r\n":                  "é\r\n",
		"\ufeffé":                "é",
		"\xff\xfe\xe9\x00a\x00":  "éa",
		"\xfe\xff\x00\xe9\x00a":  "éa",
		"caf\xe9 is not mended.": "caf\xe9 is not mended.",
	} {
		if got, err := Decode([]byte(saved)); got != want || err != nil {
			t.Errorf("%q reads as %q, %v; want %q", saved, got, err, want)
		}
	}
}
