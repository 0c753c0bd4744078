package patch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// twoVersions returns a world at the first of two versions that differ in every way, and the patches between them.
func twoVersions(t testing.TB) (*state.World, []*Patch) {
	var fields []schema.Field
	for _, name := range []string{"bool", "int", "int32", "float", "float32", "string", "bytes", "vec2", "ref", "template"} {
		fields = append(fields, schema.Field{Name: "a_" + name, Type: schema.Type(name)})
	}
	fields = append(fields, schema.Field{Name: "gear", Type: schema.TypeEnum, Values: []string{"low", "high"}},
		schema.Field{Name: "path", Type: schema.TypeList, Of: schema.TypeVec2})
	s, err := schema.New(schema.Component{Name: "all", Fields: fields}, schema.Component{Name: "tag"},
		schema.Component{Name: "many", Multiple: true, Fields: []schema.Field{{Name: "n", Type: schema.TypeInt, Unique: true}}})
	must(t, err)
	s, err = s.WithTemplates(schema.Template{Name: "thing", Parts: []schema.Part{{Component: "all"}, {Component: "tag"}}})
	must(t, err)
	w := state.NewWorld(s, state.TreeOptions{})
	set := func(d *state.Draft, h schema.Handle, component string, values ...schema.Values) {
		table, _ := w.Catalog.Table(component)
		rows, err := table.MakeRows(values)
		slot, _ := d.Slot(h)
		must(t, errors.Join(err, d.Put(table, slot, rows)))
	}
	d := w.Begin()
	must(t, d.SetSchema(s))
	_, err = d.SpawnMany(12, "thing")
	must(t, err)
	set(d, 1, "many", schema.Values{"n": 1}, schema.Values{"n": 2})
	must(t, d.UnloadOne(12, true))
	d.Version++
	d.Seal(func(err error) bool { must(t, err); return false })
	d.Publish().Release()

	d = w.Begin()
	for h := range schema.Handle(6) {
		set(d, h+1, "position", schema.Values{"position": schema.Vec3{X: float64(h)}})
	}
	set(d, 2, "all", schema.Values{
		"a_bool": true, "a_int": -5, "a_int32": 7, "a_float": 0.1, "a_float32": 0.5, "a_string": "é", "a_bytes": schema.Bytes("\xff"),
		"a_vec2": schema.Vec2{Y: 1}, "a_ref": 1, "a_template": "thing", "gear": "high", "path": schema.ListOf(schema.Vec2{X: 1}),
	})
	set(d, 1, "many", schema.Values{"n": 3})
	_, err = d.Spawn(20, "thing")
	must(t, errors.Join(err, d.Despawn(7), d.UnloadOne(8, false), d.Load([]schema.Handle{12}, false)))
	p, err := Diff(d.Base, &d.Snapshot, nil)
	must(t, err)
	whole, err := Diff(nil, d.Base, nil)
	must(t, err)
	return w, []*Patch{p, p.Forward(), p.Inverse(), p.Select([]string{"all.gear", "many"}), whole}
}

func encode(p *Patch) []byte { return new(Encoder).Append(nil, p) }

// sealed gives a forged body a good checksum.
func sealed(body []byte) []byte {
	data := append([]byte(magic+"\x01"), body...)
	return binary.LittleEndian.AppendUint32(data, checksum(data))
}

func bodyOf(data []byte) []byte { return data[len(magic)+1 : len(data)-checksumSize] }

func TestEveryCutAndFlipIsRefused(t *testing.T) {
	_, patches := twoVersions(t)
	for _, p := range patches {
		data := encode(p)
		for i := range data {
			flipped := slices.Clone(data)
			flipped[i] ^= 1 << (i % 8)
			for _, bad := range [][]byte{data[:i], flipped, sealed(bodyOf(data)[:min(i, len(bodyOf(data))-1)]), append(slices.Clone(data), data[:i+1]...)} {
				if _, err := new(Decoder).Decode(bad); !errors.Is(err, ErrBadPatch) {
					t.Fatalf("bytes that were damaged at %d of %d give %v", i, len(data), err)
				}
			}
		}
	}
}

func TestARefusedPatchLeavesAStreamReadable(t *testing.T) {
	_, patches := twoVersions(t)
	var encoder Encoder
	var decoder Decoder
	first, second := encoder.Append(nil, patches[0]), encoder.Append(nil, patches[0])
	if _, err := decoder.Decode(sealed(bodyOf(first)[:len(first)-20])); err == nil {
		t.Fatal("a cut patch was read")
	}
	for _, data := range [][]byte{first, second} {
		p, err := decoder.Decode(data)
		must(t, err)
		if !bytes.Equal(encode(p), first) || bytes.Contains(second, []byte("position")) {
			t.Error("the stream did not carry the patch, with its names once")
		}
	}
}

// A forged patch has a good checksum. It may write whatever the rules allow, at a cost that its length accounts for.
func FuzzDecode(f *testing.F) {
	w, patches := twoVersions(f)
	base := w.Latest()
	defer base.Release()
	digest, _ := base.WholeDigest()
	for _, p := range patches {
		body := bodyOf(encode(p))
		f.Add(body)
		for i := 0; i < len(body); i += 7 {
			f.Add(slices.Concat(body[:i], []byte{0xff, 0xff, 0xff, 0x7f}, body[i+1:]))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		p, err := new(Decoder).Decode(sealed(body))
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; spent > uint64(1<<20+400*len(body)) {
			t.Fatalf("%d bytes took %d of memory", len(body), spent)
		}
		if err != nil {
			if !errors.Is(err, ErrBadPatch) {
				t.Fatalf("the refusal is not named: %v", err)
			}
			return
		}
		variants := []*Patch{p, p.Forward(), p.Only([]schema.Handle{1, 2}), p.Select([]string{"all.a_ref", "position"})}
		if !p.Form.Has(ForwardOnly) {
			variants = append(variants, p.Inverse())
		}
		for _, v := range variants {
			again, err := new(Decoder).Decode(encode(v))
			must(t, err)
			if !bytes.Equal(encode(again), encode(v)) || len(slices.Collect(again.Edits())) != len(slices.Collect(v.Edits())) {
				t.Fatal("the patch changed on its way through bytes")
			}
		}
		for _, mode := range []Mode{Strict, Overwrite, Follow, Retrace, Refill} {
			d := w.Begin()
			if p.Apply(d, mode) == nil {
				d.Seal(func(error) bool { return true })
				_, err := d.WholeDigest()
				must(t, err)
			}
		}
		if now, _ := base.WholeDigest(); now != digest {
			t.Fatal("the patch changed a version")
		}
	})
}
