package store_test

import (
	"os"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type villager struct{ Stance stance }

// village gives the game its declarations, in the version that calls villager's field so, and those of a mod if asked.
func (s *saveSlot) village(field string, magic ...schema.Field) *saveSlot {
	s.Helper()
	mood := schema.Field{Name: field, Type: schema.TypeEnum, Values: []string{"calm", "wary"}}
	components := []schema.Component{{Name: "purse", Fields: []schema.Field{{Name: "coins", Type: "int", Default: 3}}}}
	templates := []schema.Template{{Name: "farmer", Parts: says("villager", nil)}}
	if len(magic) > 0 {
		mood.Values, mood.ModValues = []string{"calm", "charmed", "wary"}, map[string]string{"charmed": "magic"}
		components = append(components,
			schema.Component{Name: "aura", Mod: "magic", Required: []string{"purse"}, Fields: magic},
			schema.Component{Name: "familiar", Mod: "magic", Fields: []schema.Field{{Name: "of", Type: "ref", OnDelete: schema.Despawn}}})
		templates = append(templates, schema.Template{Name: "witch", Parts: slices.Concat(
			says("villager", schema.Values{field: "charmed"}), says("aura", schema.Values{"power": 5}), says("purse", nil))})
	}
	declared, err := schema.New(append(components, schema.Component{Name: "villager", Fields: []schema.Field{mood}})...)
	succeed(s.T, err)
	s.game.Schema, err = declared.WithTemplates(templates...)
	succeed(s.T, err)
	s.game.Migrations = os.DirFS(s.folder)
	return s
}

var aura = []schema.Field{{Name: "power", Type: "int"}, {Name: "target", Type: "ref"}}

func (s *saveSlot) wantMods(w *store.World, want ...schema.Mod) {
	s.Helper()
	if got := w.Schema().Mods(); !slices.Equal(got, want) {
		s.Errorf("the mods are %v, want %v", got, want)
	}
}

func TestASaveIsPlayedWithAModWithoutItAndWithItAgain(t *testing.T) {
	s := newSaveSlot(t).village("mood").generate().play("INSERT INTO entity (template) VALUES ('farmer')")

	s.village("mood", aura...).play(`INSERT INTO entity (template) VALUES ('witch'), ('witch'), ('witch'), ('witch'), ('farmer');
		UPDATE aura SET power = handle * 10, target = handle + 1; INSERT INTO familiar VALUES (6, 5)`)

	s.village("mood").use(func(w *store.World) {
		s.wantMods(w, schema.Mod{Name: "magic", Absent: true})
		if w.Upgrade().Needed() {
			t.Errorf("leaving a mod out took an upgrade: %v", w.Upgrade())
		}
		s.exec(w, "DELETE FROM entity WHERE handle = 3; DELETE FROM purse WHERE handle = 2")
	})

	// The game's next version makes villager again, and removes a witch. It knows nothing of her aura or her familiar.
	s.village("stance")
	retype := schema.Component{Name: "villager", Fields: []schema.Field{{Name: "stance", Type: "enum", Values: []string{"calm", "wary"}, Default: "wary"}}}
	purse, _ := s.game.Schema.Component("purse")
	next, err := schema.New(purse, retype)
	succeed(t, err)
	s.game.Schema = next
	s.generate("villager.mood=stance").village("stance").generate()
	s.byHand(4, "DELETE FROM villager WHERE handle = 5; DELETE FROM purse WHERE handle = 5; DELETE FROM position WHERE handle = 5; DELETE FROM entity WHERE handle = 5")
	s.use(func(w *store.World) {
		s.exec(w, "INSERT INTO entity (template) VALUES ('witch')")
		s.change(w, func(tx *store.Tx) {
			if v, _ := store.MustBind[villager](w).Get(tx, 7); v.Stance != 2 {
				t.Errorf("the game sees a charmed villager as %d", v.Stance)
			}
		})
	})
	s.edit("UPDATE villager SET stance = 'charmed' WHERE handle = 1") // The table's own CHECK has the value.

	s.village("stance", append(slices.Clone(aura), schema.Field{Name: "hue", Type: "string", Default: "blue"})...).use(func(w *store.World) {
		s.wantMods(w, schema.Mod{Name: "magic"})
		s.want(w, "SELECT handle, stance FROM villager ORDER BY handle", "1 charmed", "2 charmed", "4 charmed", "7 charmed")
		s.want(w, "SELECT * FROM aura ORDER BY handle", "2 20 <nil> blue", "4 40 <nil> blue", "7 5 <nil> blue")
		s.want(w, "SELECT * FROM purse ORDER BY handle", "2 3", "4 3", "7 3")
		s.want(w, "SELECT count(*) FROM entity", "4")
	})

	s.village("stance", aura[0]).refused(migrations.ErrMismatch, "a mod has no migrations", "aura.target (ref) is dropped")
}

func TestAModIsLeftOutOfTheGamesMigrations(t *testing.T) {
	s := newSaveSlot(t).village("mood", aura...).generate().play("INSERT INTO entity (template) VALUES ('witch')")
	s.use(func(w *store.World) {
		s.want(w, "SELECT mood, power FROM villager JOIN aura USING (handle)", "charmed 5")
	})

	plain := newSaveSlot(t)
	plain.folder = s.folder
	plain.village("mood").use(func(w *store.World) { plain.wantMods(w) })

	taken, err := schema.New(append(plain.game.Schema.Components(), schema.Component{Name: "aura"})...)
	succeed(t, err)
	s.game.Schema = taken
	s.generate().refused(migrations.ErrFailed, `aura, which the save has from the mod "magic"`)
}

func TestASaveRemembersAModThatDeclaresNothing(t *testing.T) {
	s := newSaveSlot(t).village("mood")
	modded, err := door.Open(s.game.Schema).WithMods(schema.Mod{Name: "hard mode"})
	succeed(t, err)
	s.game.Schema = modded
	s.use(func(*store.World) {})
	s.village("mood").use(func(*store.World) {})
	s.game = store.Options{}
	s.use(func(w *store.World) { s.wantMods(w, schema.Mod{Name: "hard mode", Absent: true}) })
}
