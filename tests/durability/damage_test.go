package durability

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/store"
)

// closedWorld returns the game's file after some ticks.
func closedWorld(t *testing.T, ticks int) folder {
	path := newPath(t)
	must(t, playing(t, path, store.Options{}, ticks).Close())
	return folderOf(t, path)
}

// crashedWorld returns the game's files as they are between two ticks, which is as a kill would leave them.
func crashedWorld(t *testing.T, ticks int) folder {
	path := newPath(t)
	g := playing(t, path, store.Options{}, ticks)
	files := folderOf(t, path)
	must(t, g.Close())
	delete(files, "world.db-lock")
	return files
}

// edited returns a copy of the world after another program has run some SQL on it.
func (f folder) edited(t *testing.T, sql string) string {
	t.Helper()
	path := f.put(t)
	must(t, outside(path, sql))
	return path
}

// rejected fails the test unless every way to open a file gives the sentinel and the words, and leaves it as it is.
func rejected(t *testing.T, path string, sentinel error, words string) {
	t.Helper()
	before, elsewhere := folderOf(t, path), newPath(t)
	for _, o := range []store.Options{{}, {ReadOnly: true}, {From: path}} {
		target := path
		if o.From != "" {
			target = elsewhere
		}
		_, err := store.Open(target, o)
		refused(t, err, sentinel, words)
		refused(t, err, sentinel, path)
	}
	refused(t, errors.Join(store.Check(path)...), sentinel, "")
	before.unchanged(t, path)
	folder{}.unchanged(t, elsewhere)
}

func TestWhatIsNotAWorld(t *testing.T) {
	world := closedWorld(t, 0)
	for name, c := range map[string]struct {
		path     string
		sentinel error
		words    string
	}{
		"empty":             {folder{"world.db": ""}.put(t), store.ErrNotWorld, "empty"},
		"text":              {folder{"world.db": strings.Repeat("Dear diary,\n", 100)}.put(t), store.ErrNotWorld, "not a SQLite database"},
		"another program's": {folder{}.edited(t, "CREATE TABLE entity (handle)"), store.ErrNotWorld, "another program's"},
		"another program's in WAL mode": {
			folder{}.edited(t, "PRAGMA journal_mode = WAL; PRAGMA application_id = 7; CREATE TABLE t (a)"), store.ErrNotWorld, "another program's",
		},
		"a newer format": {
			world.edited(t, "INSERT INTO ecs_format (version_id, is_applied) VALUES (9000, 1); DROP TABLE ecs_state; CREATE VIRTUAL TABLE v USING fts5(a)"),
			store.ErrNewerFormat, "its format is 9000",
		},
		"an unknown feature": {
			world.edited(t, `UPDATE ecs_state SET features = 'zones'; UPDATE ecs_declarations SET declaration = json_set(declaration, '$.zone', 1)`),
			store.ErrNewerFormat, `the features "zones"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := folderOf(t, c.path)
			_, err := openGame(c.path, store.Options{})
			refused(t, err, c.sentinel, c.words)
			before.unchanged(t, c.path)
			rejected(t, c.path, c.sentinel, c.words)
		})
	}
}

func TestMissingFilesAndFolders(t *testing.T) {
	path := newPath(t)
	_, err := openGame(filepath.Join(filepath.Dir(path), "saves", "world.db"), store.Options{})
	refused(t, err, fs.ErrNotExist, "the folder "+filepath.Join(filepath.Dir(path), "saves"))
	for _, o := range []store.Options{{}, {ReadOnly: true, Schema: gameSchema()}, {From: path + ".bak"}} {
		_, err = store.Open(path, o)
		refused(t, err, fs.ErrNotExist, path)
	}
	must(t, os.Mkdir(path, 0o755))
	_, err = openGame(path, store.Options{})
	refused(t, err, store.ErrNotWorld, "a folder")
	if names(t, path) != "world.db" {
		t.Errorf("failing to open left %s", names(t, path))
	}
}

func TestAStructThatDoesNotMatchChangesNothing(t *testing.T) {
	type velocity struct{ X, Y float32 }
	before := closedWorld(t, 5)
	path := before.put(t)
	w, err := store.Open(path, store.Options{})
	must(t, err)
	_, err = store.Bind[velocity](w)
	refused(t, err, store.ErrLayout, "float32")
	must(t, w.Close())
	before.unchanged(t, path)
}

func TestTruncatedFiles(t *testing.T) {
	const page = 16 << 10
	data, random := closedWorld(t, 20)["world.db"], newRandom()
	for _, size := range []int{100, page, len(data) / page / 2 * page, len(data) - page, len(data) - 1, 100 + random.IntN(len(data)-100)} {
		rejected(t, folder{"world.db": data[:size]}.put(t), store.ErrDamaged, "cut short")
	}
}

func TestDamagedJournal(t *testing.T) {
	crashed := folderOf(t, crashedWorld(t, 20).edited(t, "PRAGMA wal_checkpoint(TRUNCATE)"))
	new(oracle).expect(t, crashed.put(t), 20, 20)
	const last = " WHERE id = (SELECT max(id) FROM ecs_journal)"
	for sql, words := range map[string]string{
		"UPDATE ecs_journal SET data = substr(data, 1, length(data) - 1)" + last: "checksum",
		"UPDATE ecs_journal SET id = id + 1" + last:                              "checksum",
		"UPDATE ecs_journal SET component = 'velocity'" + last:                   "checksum",
		"DELETE FROM ecs_journal" + last:                                         "should have",
		"DELETE FROM ecs_journal":                                                "has 0 rows",
		"DROP TABLE ecs_journal":                                                 "ecs_journal is missing",
	} {
		t.Run(sql, func(t *testing.T) { rejected(t, crashed.edited(t, sql), store.ErrDamaged, words) })
	}

	var blob string
	path := crashed.put(t)
	must(t, query(path, &blob, "SELECT data FROM ecs_journal ORDER BY length(data) DESC LIMIT 1"))
	data, random := []byte(crashed["world.db"]), newRandom()
	start := strings.Index(string(data), blob[:500])
	for range 4 {
		at, bit := start+random.IntN(500), byte(1)<<random.IntN(8)
		data[at] ^= bit
		rejected(t, folder{"world.db": string(data)}.put(t), store.ErrDamaged, "the checksum does not match")
		data[at] ^= bit
	}
}

// SQLite's pages have no checksum, so a flipped bit can be another valid value. All else must be refused by name.
func TestFlippedBits(t *testing.T) {
	var o oracle
	worlds := []folder{closedWorld(t, 60), crashedWorld(t, 12)}
	random := newRandom()
	outcomes := map[string]int{}
	for n := range *flips {
		files, name := maps.Clone(worlds[n%2]), "world.db"
		if n%4 == 3 {
			name = "world.db-wal"
		}
		data := []byte(files[name])
		at := random.IntN(len(data))
		for ; data[at] == 0; at = random.IntN(len(data)) { // Most of a small file is empty.
		}
		data[at] ^= 1 << random.IntN(8)
		files[name] = string(data)
		path := files.put(t)
		faults := store.Check(path)
		w, err := store.Open(path, store.Options{})
		switch {
		case err == nil:
			_, differs := o.verify(w)
			outcomes[map[bool]string{true: "as it was at some tick", false: "with other valid values"}[differs == nil]]++
			if err := w.Close(); err != nil || differs != nil && name == "world.db-wal" {
				t.Fatalf("byte %d of %s: %v", at, name, errors.Join(err, differs))
			}
		case errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrNotWorld) || errors.Is(err, store.ErrNewerFormat):
			outcomes["refused"]++
			if len(faults) == 0 {
				t.Errorf("byte %d of %s: Check misses %v", at, name, err)
			}
			files.unchanged(t, path)
		default:
			t.Errorf("byte %d of %s: the error has no name: %v", at, name, err)
		}
		must(t, os.RemoveAll(filepath.Dir(path)))
	}
	t.Log(outcomes)
}

func TestBadEditsAreNamed(t *testing.T) {
	world := closedWorld(t, 0)
	for sql, words := range map[string]string{
		"DELETE FROM entity WHERE handle = 7":                             "has a row for entity 7, which is not in the table entity",
		"INSERT INTO health VALUES (9000, 1)":                             "health has a row for entity 9000",
		"INSERT INTO target VALUES (7, 9000)":                             "entity 7: target.entity refers to entity 9000",
		"UPDATE health SET points = -3 WHERE handle = 7":                  "entity 7: health.points is -3, below its min of 0",
		"INSERT INTO heat VALUES (7, 5, 4, 0)":                            "entity 7: heat.degrees is 5, above its max of 4",
		"INSERT INTO heat VALUES (7, 0, 0, 2)":                            "entity 7: heat.glowing",
		"UPDATE position SET x = 1e999 WHERE handle = 7":                  "entity 7: position.x",
		"DELETE FROM position WHERE handle = 7":                           "entity 7: velocity requires position",
		"INSERT INTO cargo VALUES (7, 0, NULL, CAST(x'ff' AS TEXT))":      "entity 7: cargo.label",
		`DROP INDEX "badge.number"; INSERT INTO badge VALUES (7,1),(8,1)`: "entity 7: badge.number is 1, which must be unique",
		"UPDATE entity SET template = 'wakler' WHERE handle = 7":          `entity 7: there is no template "wakler"; did you mean "walker"`,
		"UPDATE entity SET slot = 0 WHERE handle = 7":                     "entity 7 has the slot 0, as entity 1 does",
		"INSERT INTO entity (handle) VALUES (-1)":                         "-1 cannot be a handle",
		"UPDATE ecs_state SET next_handle = 0":                            "next_handle 0",
		"DELETE FROM ecs_state":                                           "ecs_state cannot be read",
		"DROP TABLE health":                                               "the table health is missing",
		"ALTER TABLE health ADD COLUMN note TEXT":                         "the table health has the columns",
		"CREATE UNIQUE INDEX mine ON cargo (label)":                       "the unique index mine, which is not declared",
		"UPDATE ecs_declarations SET declaration = '{' WHERE name='heat'": "its declarations cannot be read",
	} {
		t.Run(sql, func(t *testing.T) {
			rejected(t, world.edited(t, "PRAGMA ignore_check_constraints = ON;"+sql), store.ErrDamaged, words)
		})
	}
}

// A column that only a save writes to must be missed when the file is opened, and not at the first tick.
func TestAlteredTablesOfTheFormat(t *testing.T) {
	world := closedWorld(t, 0)
	for _, table := range []string{"entity", "ecs_state", "ecs_declarations", "ecs_templates", "ecs_journal"} {
		var columns string
		must(t, query(world.put(t), &columns, "SELECT group_concat(name, ' ') FROM pragma_table_info('"+table+"')"))
		edits := []string{"ADD COLUMN other TEXT", "RENAME TO other"}
		for column := range strings.FieldsSeq(columns) {
			edits = append(edits, "RENAME COLUMN "+column+" TO other")
		}
		for _, edit := range edits {
			t.Run(table+" "+edit, func(t *testing.T) {
				rejected(t, world.edited(t, "ALTER TABLE "+table+" "+edit), store.ErrDamaged, table)
			})
		}
	}
}

func TestCheckListsEveryFault(t *testing.T) {
	path := closedWorld(t, 0).edited(t, "INSERT INTO health VALUES (9000, 1), (9001, 1); DELETE FROM position WHERE handle = 7")
	if faults := store.Check(path); len(faults) != 3 {
		t.Errorf("three faults are reported as %q", faults)
	}
}

// stock runs SQL with the sqlite3 command where it is installed and new enough for STRICT tables, or else with a plain
// connection. It returns the last value that was selected.
func stock(t *testing.T, path, sql, last string) (value string) {
	t.Helper()
	if exec.Command("sqlite3", ":memory:", "CREATE TABLE t (a INT) STRICT").Run() != nil {
		must(t, errors.Join(outside(path, sql), query(path, &value, last)))
		return value
	}
	out, err := exec.Command("sqlite3", "-init", os.DevNull, "-batch", "-bail", path, sql+";"+last).Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}

func TestStockSQLiteSeesAClosedWorld(t *testing.T) {
	const rows = `SELECT group_concat(line, ' ') FROM (
		SELECT printf('%d:%s:%.6f:%.6f:%d:%d', handle, template, x, y, degrees, points) AS line
		FROM entity LEFT JOIN position USING (handle) LEFT JOIN heat USING (handle) LEFT JOIN health USING (handle) ORDER BY handle)`
	path := newPath(t)
	g := playing(t, path, store.Options{}, 120)
	var live string
	must(t, errors.Join(g.View(func(tx *store.Tx) error { return tx.Get(&live, rows) }), g.Close()))
	if diff := cmp.Diff(live, stock(t, path, "", rows)); diff != "" {
		t.Errorf("the rows differ (-live +file):\n%s", diff)
	}
	const checks = "SELECT group_concat(integrity_check) || (SELECT count(*) FROM pragma_foreign_key_check) FROM pragma_integrity_check"
	if got := stock(t, path, "", checks); got != "ok0" {
		t.Errorf("SQLite's checks give %s", got)
	}
}

func TestValidEditsAreHonoured(t *testing.T) {
	path := closedWorld(t, 0).put(t)
	stock(t, path, `
		UPDATE position SET x = 77 WHERE handle = 1;
		UPDATE health SET points = 78 WHERE handle = 1;
		DELETE FROM position WHERE handle = 2; DELETE FROM velocity WHERE handle = 2; DELETE FROM health WHERE handle = 2;
		DELETE FROM entity WHERE handle = 2;
		INSERT INTO entity (handle, template) VALUES (5000, 'walker');
		INSERT INTO position (handle, y) VALUES (5000, 79);
		INSERT INTO target VALUES (1, 5000);
		INSERT INTO cargo VALUES (5000, 9, 1, 'second'), (5000, 4, NULL, 'first');
		CREATE INDEX mine ON health (points);
		CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept');
		VACUUM`, "SELECT 1")
	const facts = `SELECT concat_ws(' ', (SELECT x FROM position WHERE handle = 1), (SELECT points FROM health WHERE handle = 1),
		(SELECT count(*) FROM entity WHERE handle = 2), (SELECT y FROM target JOIN position p ON p.handle = entity),
		(SELECT group_concat(instance || label) FROM cargo), (SELECT handle FROM near(0, 79, 1)), (SELECT text FROM notes))`
	for _, spawned := range []store.Handle{5001, 5002} {
		g := playing(t, path, store.Options{}, 0)
		must(t, g.Update(func(tx *store.Tx) error {
			var got string
			must(t, tx.Get(&got, facts))
			if got != "77.0 78 0 79.0 0first,1second 5000 kept" {
				t.Errorf("the edits came out as %s", got)
			}
			if h := tx.Spawn(); h != spawned {
				t.Errorf("the next entity is %d", h)
			}
			return nil
		}))
		must(t, errors.Join(g.Close(), errors.Join(store.Check(path)...)))
	}
}

func TestEditsThatRecoveryWouldUndoAreRefused(t *testing.T) {
	path := crashedWorld(t, 10).put(t)
	for _, sql := range []string{
		"UPDATE position SET x = 1", "INSERT INTO heat (handle) VALUES (1)", "UPDATE entity SET slot = NULL",
		"REPLACE INTO entity (handle) VALUES (1)",
	} {
		if err := outside(path, sql); err == nil || !strings.Contains(err.Error(), "open it once with ecsql") {
			t.Errorf("%s: %v", sql, err)
		}
	}
	new(oracle).expect(t, path, 10, 10)
	must(t, errors.Join(playing(t, path, store.Options{}, 0).Close(), outside(path, "UPDATE position SET x = 1")))
}
