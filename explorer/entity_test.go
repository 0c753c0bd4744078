package explorer

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestEntity(t *testing.T) {
	h := New(openHarbour(t, store.Memory), Options{})
	shown := func(text string, k kind, original string) field {
		return field{value: value{Text: text, Kind: k}, Original: original}
	}
	want := entity{
		Alive: true, Template: "barge", Referrers: []referrer{{tug, "tug", "hull", "tows"}},
		Components: []component{
			{Name: "hull", Rows: [][]field{{
				shown(big, kindNumber, "20"), shown(markup, kindString, `""`), shown("x'00ff'", kindBytes, "x''"),
				shown("plain", kindName, ""), shown("none", kindNull, ""),
			}}},
			{Name: "order", Rows: [][]field{{shown("3", kindNumber, "")}, {shown("4", kindNumber, "")}}},
			{Name: "position", Rows: [][]field{{shown("(10, 20, 0)", kindNumber, "(0, 0, 0)")}}},
		},
	}
	if diff := cmp.Diff(want, ask[entity](t, h, "entity", entityRequest{Handle: barge}), cmp.AllowUnexported(field{})); diff != "" {
		t.Error(diff)
	}
	if ref := ask[entity](t, h, "entity", entityRequest{Handle: tug}).Components[0].Rows[0][4]; ref.Text != "1" || ref.Kind != kindHandle || ref.Template != "barge" {
		t.Errorf("the tug's ref is %+v", ref)
	}
	if got := ask[entity](t, h, "entity", entityRequest{Handle: -5}); got.Alive {
		t.Errorf("entity -5 is %+v", got)
	}
}

// A typing is the least that a request to set a field holds.
type typing struct {
	Handle    store.Handle
	Component string
	Instance  int
	Field     string
	Text      string
}

func TestSet(t *testing.T) {
	w := openHarbour(t, store.Memory)
	h := New(w, Options{Writable: true})
	for _, request := range []typing{
		{tug, "hull", 0, "plates", "9223372036854775807"}, {tug, "hull", 0, "name", `"two\nlines"`}, {tug, "hull", 0, "seal", "X'C0fe'"},
		{tug, "hull", 0, "tows", "none"}, {barge, "order", 1, "crates", "9"},
	} {
		ask[nothing](t, h, "set", request)
	}
	before := version(w)
	for request, want := range map[typing]string{
		{tug, "hull", 0, "plates", "-1"}:    "below its min",
		{tug, "hull", 0, "plates", "1.5"}:   "not an int",
		{tug, "hull", 0, "plats", "1"}:      "plates",
		{tug, "hull", 0, "name", `"open`}:   "must be a quoted string",
		{tug, "hull", 0, "name", `"\xff"`}:  "UTF-8",
		{tug, "hull", 0, "seal", "abcd"}:    "x'00ff'",
		{tug, "hull", 0, "tows", "77"}:      "77",
		{tug, "order", 0, "crates", "1"}:    "entity 2 has no order",
		{barge, "order", 2, "crates", "1"}:  "no instance 2",
		{barge, "order", -1, "crates", "1"}: "no instance -1",
		{77, "hull", 0, "plates", "1"}:      "no entity 77",
	} {
		refused(t, h, "set", request, want)
	}
	must(t, w.View(func(tx *store.Tx) error {
		got := append(tx.Entity(tug).List("hull"), tx.Entity(barge).List("order")...)
		want := []schema.Values{
			{"plates": int64(1<<63 - 1), "name": "two\nlines", "seal": schema.Bytes("\xc0\xfe"), "flag": "striped", "tows": store.Handle(0)},
			{"crates": int32(3)}, {"crates": int32(9)},
		}
		if diff := cmp.Diff(want, got); diff != "" || version(w) != before {
			t.Errorf("version %d after %d\n%s", version(w), before, diff)
		}
		return nil
	}))
}

func TestFieldsOfGoTypesAreNamedAndKept(t *testing.T) {
	type Route struct {
		Stops []int
		Speed int32
	}
	s, err := schema.New(schema.Of[Route](schema.Transient, schema.Multiple()))
	must(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	must(t, err)
	defer w.Close()
	routes, h := store.MustBindList[Route](w), New(w, Options{Writable: true})
	must(t, w.Update(func(tx *store.Tx) error { routes.Append(tx, tx.Spawn(), Route{[]int{7}, 1}); return nil }))
	if got := ask[entity](t, h, "entity", entityRequest{Handle: 1}).Components[0].Rows[0]; got[0].Text != "[]int" || got[1].Text != "1" {
		t.Errorf("the route is shown as %+v", got)
	}
	refused(t, h, "set", typing{1, "route", 0, "stops", "[]"}, `type "go"`)
	ask[nothing](t, h, "set", typing{1, "route", 0, "speed", "2"})
	must(t, w.View(func(tx *store.Tx) error {
		if diff := cmp.Diff([]Route{{[]int{7}, 2}}, routes.Get(tx, 1)); diff != "" {
			t.Error(diff)
		}
		return nil
	}))
}

func TestWhatIsShownReadsBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for kind, v := range map[schema.Type]any{
			schema.TypeString: rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\" \\n'\n")))).Draw(t, "string"),
			schema.TypeBytes:  schema.Bytes(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")),
			schema.TypeInt:    rapid.Int64().Draw(t, "int"),
			schema.TypeFloat:  rapid.Float64().Draw(t, "float"),
		} {
			f := schema.Field{Type: kind}
			if got, err := parseField(f, fieldValue(f, v).Text); err != nil || got != v {
				t.Fatalf("%#v is shown as %s, which reads as %#v, %v", v, fieldValue(f, v).Text, got, err)
			}
		}
	})
}

func TestCatalogCountsRowsAndEntities(t *testing.T) {
	got := ask[catalog](t, New(openHarbour(t, store.Memory), Options{}), "world", nothing{})
	if diff := cmp.Diff(map[string]int{"hull": 2, "moored": 1, "order": 2, "position": 3}, got.Counts.Rows); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]int{"": 1, "barge": 1, "tug": 1}, got.Counts.Made); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]templateInfo{{"barge", "", markup}, {"tug", "barge", markup}}, got.World.Templates); diff != "" {
		t.Error(diff)
	}
	if rules := got.World.Components[0].Fields[0].Rules; rules != "default 20, min 0" {
		t.Errorf("the rules of hull.plates are %q", rules)
	}
}
