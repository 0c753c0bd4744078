package loader

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/schema"
)

var bestiary = [][]string{
	{"name", "parent", "health.max", "health.regen", "weapon.label", "wings", "route.path", "abstract"},
	{"rat", "beast", "4", "0.25", "Gnaws, \"bites\"\nand; runs", "", "", ""},
	{"imp", "beast, flying", "1200", "1234.5", "", "FALSE", "[(1, 2), (3.5, 4)]", "FALSE"},
	{"wisp", "rat", "", "1.125", "007", "TRUE", "", "TRUE"},
}

var bestiaryInYAML = files{
	"rat.template":  "parent: beast\ncomponents: [health: {max: 4, regen: 0.25}, weapon: {label: \"Gnaws, \\\"bites\\\"\\nand; runs\"}]",
	"imp.template":  "parent: [beast, flying]\ncomponents: [health: {max: 1200, regen: 1234.5}, route: [[1, 2], [3.5, 4]], wings: none]",
	"wisp.template": "parent: rat\nabstract: true\ncomponents: [health: {regen: 1.125}, weapon: {label: 007}, wings]",
}

// saved writes the bestiary as a spreadsheet would, with some of its cells replaced.
func saved(separator rune, pairs ...string) string {
	var text strings.Builder
	out := csv.NewWriter(&text)
	out.Comma = separator
	for _, row := range bestiary {
		row = slices.Clone(row)
		for i, cell := range row {
			if at := slices.Index(pairs, cell); at%2 == 0 {
				row[i] = pairs[at+1]
			}
		}
		_ = out.Write(row)
	}
	out.Flush()
	return text.String()
}

func TestSheetsAsSpreadsheetsSaveThem(t *testing.T) {
	clean := saved(',')
	eachRow := func(text, before, after string) string {
		return before + regexp.MustCompile(`\n(rat|imp|wisp|$)`).ReplaceAllString(text, after+"\n"+before+"$1")
	}
	want := string(must(mustLoad(t, dungeon.with(bestiaryInYAML)).Schema.MarshalJSON())(t))
	for name, text := range map[string]string{
		"clean":              clean,
		"semicolons":         saved(';'),
		"tabs":               saved('\t'),
		"decimal commas":     saved(';', "0.25", "0,25", "1234.5", "1234,5", "1.125", "1,125"),
		"quoted commas":      saved(',', "0.25", "0,25", "1234.5", "1234,5", "1.125", "1,125"),
		"commas and tabs":    saved('\t', "0.25", "2,5E-01", "1234.5", "1234,50", "1.125", "1,125"),
		"English thousands":  saved(',', "1200", "1,200", "1234.5", "1,234.50"),
		"German thousands":   saved(';', "0.25", "0,25", "1200", "1.200", "1234.5", "1.234,5", "1.125", "1,125"),
		"French thousands":   saved(';', "0.25", "0,25", "1200", "1\u202f200", "1234.5", "1\u00a0234,5", "1.125", "1,125"),
		"Swiss thousands":    saved(';', "1200", "1’200", "1234.5", "1'234.5"),
		"BOM and CRLF":       "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":             wide("\ufeff"+saved('\t'), false),
		"headings":           saved(',', "name", " Name ", "health.max", "Health . MAX", "weapon.label", "Weapon.La bel", "wings", "WINGS\u00a0"),
		"a title":            "sep=;\nMonsters, by name;;\nName;Bob\n;;;\n\n" + saved(';'),
		"empty rows":         strings.Replace(clean, "\nimp", "\n\n,,,\n \nimp", 1) + ",,,,\n\n",
		"empty columns":      eachRow(clean, ",", ",,"),
		"notes":              strings.Replace(eachRow(clean, "", ",#why"), "\nimp", "\n# fliers,,9\nimp", 1),
		"spaces":             strings.NewReplacer(",beast,", " , beast , ", `,"beast`, `, "beast`).Replace(clean),
		"joined":             strings.Replace(clean, "\nimp", "\n"+strings.Join(bestiary[0], ",")+"\nimp", 1),
		"ticks":              saved(',', "TRUE", "x", "FALSE", "no"),
		"no last line break": strings.TrimSpace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			g := mustLoad(t, dungeon.with(files{"data/a.Templates.CSV": text, "empty.templates.tsv": ""}))
			wantFaults(t, g.Warnings)
			if diff := cmp.Diff(want, string(must(g.Schema.MarshalJSON())(t))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAFaultOfASheetNamesItsCell(t *testing.T) {
	for text, want := range map[string]string{
		"name;health.regen\nrat;1.500":                          `2:5: cell B2: health.regen: "1.500" is ambiguous (1.500 or 1500)`,
		"name\thealth.regen\nrat\t1,500":                        `2:5: cell B2: *ambiguous`,
		"name;health.regen\nrat;1,500\na;0.5":                   `2:5: cell B2: *ambiguous`,
		"name,health.max\nrat,\"1,000\"":                        `2:5: cell B2: *ambiguous`,
		"name;health.max\nrat;1,5":                              `2:5: cell B2: *not an int`,
		"name;health.regen\nrat;1,23,4":                         `2:5: cell B2: *ambiguous`,
		"name;loot.odds\nrat;0,5":                               `2:5: cell B2: *ambiguous`,
		"name,health.regen,health.max\nrat,1,5,":                `2:5: cell B2: *more cells than the header`,
		"name,weapon.label\nrat,red, white":                     `2:10: cell C2: *without a heading`,
		"name,weapon.label\nrat,\"open\nimp,x":                  `2:5: cell B2: the quote`,
		"name,weapon.label\nrat,\"a\" b\nimp,\"x\"":             `2:5: cell B2: the quote`,
		"Títle\n\nname,weapon.label,health.max\nrat,\"é\né\",0": `5:4: cell C4: health.max is 0, below its min`,
		"name,weapon.label,health.max\na,\"x\ny\"\n\nrat,,z":    `5:6: cell C4: health.max: "z" is not an int`,
		"name,helth.max\nrat,1\nimp,2":                          `1:6: cell B1: *did you mean "health"?`,
		"name,health.mx\nrat":                                   `1:6: cell B1: *did you mean "max"?`,
		"name,notes\nrat":                                       `1:6: warning: cell B1: the heading "notes" *not read`,
		"name,regen\nrat":                                       `1:6: cell B1: *did you mean "health.regen"?`,
		"name,health.max\nrat,4\nTotal,4":                       `3:1: cell A3: this looks like a row of totals`,
		"name,weapon.label\nrat,#REF!":                          `2:5: cell B2: #REF! is the error of a formula`,
		"name\nrat\n#N/A":                                       `3:1: cell A3: #N/A is the error of a formula`,
		"name,health.max,Health.Max\nrat":                       `1:17: cell C1: *twice; the first is in cell B1`,
		"name,health.max\nrat\n,3":                              `3:2: cell B3: this row has no name`,
		"name,parent\nrat,best":                                 `2:5: cell B2: *did you mean "beast"?`,
		"name\nrat\nbat":                                        `3:1: cell A3: template "bat" is declared twice; the first is at bat.template:1:1`,
		"name,health,health.max\nrat,FALSE,3":                   `2:11: cell C2: this cell and B2 disagree`,
		"name,wings\nrat,WAHR":                                  `2:5: cell B2: wings: "WAHR" is not a bool`,
		"id,health.max\nrat,1":                                  `1:1: none of the first 100 rows is a header`,
		"name\nrat\ncaf\xe9":                                    `3:4: *not UTF-8`,
	} {
		t.Run(text, func(t *testing.T) {
			wantFaults(t, faultsOf(dungeon.with(files{"a.templates.csv": text, "a.gameobjects": "- template: rat"})), "a.templates.csv:"+want)
		})
	}
}

func TestAQuoteWithinABareCellIsText(t *testing.T) {
	g := mustLoad(t, dungeon.with(files{"a.templates.tsv": "name\tweapon.label\tposition\nnail\t5\" long\t1, 2"}))
	if label, at := templateValue(t, g, "nail", "weapon", "label"), templateValue(t, g, "nail", "position", "position"); label != `5" long` || at != (schema.Vec3{X: 1, Y: 2}) {
		t.Errorf("got %v at %v", label, at)
	}
}

func TestAColourInTheFirstColumnIsNoNote(t *testing.T) {
	g := mustLoad(t, dungeon.with(files{"a.templates.csv": "weapon.label,name\n# reds,\n#ff0000,imp\n#00ff00,#elf"}))
	if label := templateValue(t, g, "imp", "weapon", "label"); label != "#ff0000" || len(g.Schema.Templates()) != 6 {
		t.Errorf("got %v among %v", label, g.Schema.Templates())
	}
}
