package loader

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

var awkwardText = []string{
	"", " ", "no", "none", "None", "null", "~", "010", "1.10", "1,5", "(1, 2)", "[a]", "{a: b}", "#ff0000", "a #b", "a: b", "- a", "-", "---", "...",
	"'", `"`, `\`, "*a", "&a", "!unset", "<<", "|", ">", "%", "@", "`", "?", " a ", "a\nb\n", "\n- handle: 1", "\r\n", "\t", "\x00", "\x1a", "\x7f",
	"\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffd", "\uffff", "e\u0301", "港", "🚢", "'); DROP TABLE entity; --", "../x", "*/", strings.Repeat("long ", 300),
}

var (
	awkwardNames = []string{"null", "true", "y", "x", "Name", "type", "order", "select", "template", "components", "fields", "None_", "港", "किला", "e\u0301", "_a1", "Tables", "store", "ComponentName"}
	awkwardFiles = []string{"ship", "Ship", "SHIP", "null", "010", "1.10", "a b", "-", "- a", "a.template", "caf\u00e9", "cafe\u0301", "船"}
	awkwardReals = []float64{0, 1, -1, 0.1, 1e15, 1e-5, 1.0 / 3, 1 << 53, math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64}
	allTypes     = []schema.Type{
		schema.TypeBool, schema.TypeInt, schema.TypeInt32, schema.TypeFloat, schema.TypeFloat32, schema.TypeEnum, schema.TypeVec2, schema.TypeVec3,
		schema.TypeString, schema.TypeBytes, schema.TypeRef, schema.TypeTemplate, schema.TypeList, schema.TypeList,
	}
	itemTypes   = append(slices.Clone(allTypes[:9]), schema.TypeTemplate)
	awkwardMods = []string{"frost", "none", "a, b", " 港 "}
)

// dice make random worlds.
type dice struct {
	*rand.Rand
	live      []schema.Handle
	templates []string // the names that the schema will have
}

func pick[T any](d *dice, from ...T) T { return from[d.IntN(len(from))] }

func (d *dice) some(from []string, most int) []string {
	from = slices.Clone(from)
	d.Shuffle(len(from), func(i, j int) { from[i], from[j] = from[j], from[i] })
	return from[:d.IntN(most+1)]
}

func (d *dice) real() float64 {
	if f := math.Float64frombits(d.Uint64()); d.IntN(2) == 0 && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return f
	}
	return pick(d, awkwardReals...)
}

func (d *dice) value(f schema.Field) any {
	return map[schema.Type]func() any{
		schema.TypeBool:  func() any { return d.IntN(2) == 0 },
		schema.TypeInt:   func() any { return pick(d, 0, 1, math.MinInt64, math.MaxInt64, d.Int64()) },
		schema.TypeInt32: func() any { return pick(d, 0, 1, math.MinInt32, math.MaxInt32, d.Int32()) },
		schema.TypeFloat: func() any { return d.real() },
		schema.TypeFloat32: func() any {
			return pick(d, 0, 0.1, math.MaxFloat32, math.SmallestNonzeroFloat32, math.Float32frombits(d.Uint32N(0x7f800000)))
		},
		schema.TypeString: func() any { return pick(d, awkwardText...) + pick(d, "", "", pick(d, awkwardText...)) },
		schema.TypeBytes: func() any {
			return schema.Bytes(pick(d, "\xff\xfe", "\x9e\xe9\x65", "\x9e\x89\xde", pick(d, awkwardText...)))
		},
		schema.TypeEnum:     func() any { return pick(d, f.Values...) },
		schema.TypeVec2:     func() any { return schema.Vec2{X: d.real(), Y: d.real()} },
		schema.TypeVec3:     func() any { return schema.Vec3{X: d.real(), Y: d.real(), Z: d.real()} },
		schema.TypeRef:      func() any { return pick(d, append(d.live, 0)...) },
		schema.TypeTemplate: func() any { return schema.TemplateName(pick(d, append(d.templates, "")...)) },
		schema.TypeList: func() any {
			items := make([]any, d.IntN(4))
			for i := range items {
				items[i] = d.value(f.Item())
			}
			return items
		},
	}[f.Type]()
}

func (d *dice) values(c schema.Component) schema.Values {
	values := schema.Values{}
	for _, f := range c.Fields {
		if d.IntN(2) == 0 {
			values[f.Name] = d.value(f)
		}
	}
	return values
}

func (d *dice) list(c schema.Component) (list []schema.Values) {
	for range d.IntN(4) {
		list = append(list, d.values(c))
	}
	return list
}

func (d *dice) component(name string) schema.Component {
	c := schema.Component{Name: name, Description: pick(d, awkwardText...), Class: pick(d, pick(d, awkwardText...), "a.b.Tables", "Hull")}
	c.Storage = pick(d, schema.Persistent, schema.Persistent, schema.Hot, schema.Transient)
	c.Mod = pick(d, "", "", pick(d, awkwardMods...))
	c.InGo = d.IntN(8) == 0
	types := allTypes[:8]
	if c.Storage != schema.Hot {
		types, c.Multiple = allTypes, d.IntN(3) == 0
	}
	for _, field := range d.some(slices.DeleteFunc(slices.Clone(awkwardNames), func(other string) bool { return other == name }), 6) {
		f := schema.Field{Name: field, Type: pick(d, types...), Description: pick(d, awkwardText...)}
		if f.Type == schema.TypeList {
			f.Of = pick(d, itemTypes...)
		}
		if f.Type == schema.TypeEnum || f.Of == schema.TypeEnum {
			f.Values = append(d.some([]string{"none", "null", "010", " a ", "a, b", "a-b", "a_b", "#", "\"", "港", "*/", "\ufeff"}, 4), "last")
			if len(f.Values) > 1 && d.IntN(2) == 0 {
				f.ModValues = map[string]string{f.Values[0]: pick(d, awkwardMods...)}
			}
		}
		if d.IntN(2) == 0 {
			f.Default = d.value(f)
		}
		c.Fields = append(c.Fields, f)
	}
	return c
}

func (d *dice) parts(s *schema.Schema) (parts []schema.Part) {
	for _, c := range s.Components() {
		switch part := (schema.Part{Component: c.Name, Drop: d.IntN(5) == 0}); {
		case d.IntN(2) == 0 || c.Name == "carried":
		case c.Multiple:
			part.Instances = d.list(c)
			parts = append(parts, part)
		default:
			part.Values = d.values(c)
			parts = append(parts, part)
		}
	}
	return parts
}

// template names only earlier ones as its parents and children, so that there is no cycle.
func (d *dice) template(s *schema.Schema, earlier []schema.Template) schema.Template {
	n := len(earlier)
	t := schema.Template{
		Name: d.templates[n], Description: pick(d, awkwardText...), Parents: d.some(d.templates[:n], min(n, 3)),
		Abstract: d.IntN(4) == 0, Parts: d.parts(s),
	}
	if n == 0 || d.IntN(2) == 0 {
		return t
	}
	t.Children = []schema.Child{}
	for range d.IntN(3) {
		if base := pick(d, earlier...); !base.Abstract {
			t.Children = append(t.Children, schema.Child{Template: base.Name, Ref: "carried.by", Parts: d.parts(s)})
		}
	}
	return t
}

func (d *dice) schema(t testing.TB) *schema.Schema {
	d.templates = slices.Clip(d.some(awkwardFiles, 5))
	components := []schema.Component{
		{Name: "position", Storage: pick(d, schema.Hot, schema.Hot, schema.Persistent, schema.Transient)},
		{
			Name: "carried", Indexes: [][]string{{"by", "load"}},
			Fields: []schema.Field{{Name: "by", Type: schema.TypeRef, OnDelete: pick(d, schema.Clear, schema.Despawn)}, {Name: "load", Type: schema.TypeInt, Min: "0", Clamp: true}},
		},
	}
	for _, name := range d.some(awkwardNames, 8) {
		components = append(components, d.component(name))
	}
	s := must(schema.New(components...))(t)
	for _, name := range d.some(awkwardMods, 2) {
		s = must(door.Open(s).WithMods(schema.Mod{Name: name, Absent: d.IntN(2) == 0}))(t)
	}
	var templates []schema.Template
	for range d.templates {
		templates = append(templates, d.template(s, templates))
	}
	return must(s.WithTemplates(templates...))(t)
}

func (d *dice) populate(tx *store.Tx) error {
	tx.SetCounters(store.Counters{Tick: d.Int64N(1000), Seed: pick(d, 0, math.MinInt64, d.Int64()), NextHandle: pick[schema.Handle](d, 1, schema.MaxHandle-9999)})
	for range d.IntN(30) {
		h := tx.Counters().NextHandle + schema.Handle(d.IntN(3))
		tx.SpawnAt(h, pick(d, append(tx.Schema().Templates(), schema.Template{})...).Name)
		if d.IntN(2) == 0 {
			door.Open(tx).SpawnChildren(h)
		}
		for ; h < tx.Counters().NextHandle; h++ {
			d.live = append(d.live, h)
		}
	}
	for _, h := range d.live {
		for _, c := range tx.Schema().Components() {
			switch roll := d.IntN(5); {
			case roll == 0:
				tx.Entity(h).Remove(c.Name)
			case roll > 2:
			case c.Multiple:
				tx.Entity(h).SetList(c.Name, d.list(c))
			default:
				tx.Entity(h).Set(c.Name, d.values(c))
			}
		}
	}
	for _, h := range d.live {
		if d.IntN(8) == 0 {
			tx.Despawn(h)
		}
	}
	unloads := d.IntN(2) == 0
	for _, h := range d.live {
		if unloads && d.IntN(3) == 0 && tx.Loaded(h) {
			tx.Unload(h)
		}
	}
	return nil
}

func TestRandomWorldsRoundTrip(t *testing.T) {
	for seed := range uint64(*worlds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := &dice{Rand: rand.New(rand.NewPCG(seed, 0))}
			w := open(t, store.Options{Schema: d.schema(t), Init: d.populate})
			wantBuilt(t, roundTrip(t, w), summarize(t, w))
		})
	}
}
