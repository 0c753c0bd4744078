package loader

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// Numbering says what becomes of the handles that imported objects state.
type Numbering int

// The numberings.
const (
	Keep     Numbering = iota // keeps them, and refuses one that the world may have given out before
	Restore                   // keeps them, as those of entities that are coming back; refuses one that is alive
	Renumber                  // gives new ones, and rewrites the refs among the objects
)

// ImportOptions say what [Import] reads and how.
type ImportOptions struct {
	// Paths are files of objects, and folders to search for .gameobjects files. None means all of the file system.
	Paths     []string
	Numbering Numbering
	// ApplyOnDelete accepts a ref to an entity that has despawned, and gives it its field's on_delete, as if the objects
	// had been in the world at the time.
	ApplyOnDelete bool
	// SameWorld says that an export was made from this world, where the export does not show that itself. Renumber does
	// not trust the refs that lead out of any other, whose handles may be other entities' here: it refuses them, or with
	// ApplyOnDelete gives them their on_delete. Files that no export wrote are always trusted.
	SameWorld bool
	Progress  Progress
}

// Imported says what [Import] added.
type Imported struct {
	Entities []schema.Handle                 // in the order of the files, and then the children of those
	Names    map[string]schema.Handle        // from the name of each object that has one to its entity
	Handles  map[schema.Handle]schema.Handle // from each handle that an object states to its entity's
	Warnings []Fault
}

// Import adds objects to a world, all or none: if it fails, tx is as it was and can go on. The files are read against
// the world's components and templates, and a ref may lead to one of their objects or to an entity that is alive.
//
// Faults of the files come as [Faults]. Those about a handle that is taken wrap [store.ErrExists].
func Import(tx *store.Tx, fsys fs.FS, o ImportOptions) (Imported, error) {
	if o.Numbering < Keep || o.Numbering > Renumber {
		return Imported{}, fmt.Errorf("%w: there is no numbering %d", store.ErrMisuse, o.Numbering)
	}
	next := tx.Counters().NextHandle
	c := newCatalog(tx.Schema(), nil)
	var set *objectSet
	r := source.Collect(func(r *source.Report) {
		files := objectFiles(fsys, o.Paths, r)
		set = &objectSet{catalog: c, files: files, origins: findOrigins(files, c, r)}
		set.read(o.Progress, r)
	})
	set.checkHandles(tx, o.Numbering, r)
	warnOfUpgrades(tx, set.files, r)
	gone, strangers := set.checkOutwardRefs(tx, o, r)
	if err := tx.Err(); err != nil {
		return Imported{}, err
	}
	if r.Failed() {
		return Imported{}, listed(r)
	}

	handles := set.number(next, o.Numbering == Renumber)
	renamed := map[schema.Handle]schema.Handle{}
	for i, object := range set.objects {
		if object.handle != 0 {
			renamed[object.handle] = handles[i]
		}
	}
	standIns := numberStandIns(strangers, next+schema.Handle(len(handles)))
	gone = append(gone, slices.Sorted(maps.Values(standIns))...)
	rewrite := func(at spot, to schema.Handle) schema.Handle {
		if set.isForeign(at, tx, o) {
			return cmp.Or(renamed[to], standIns[to], to)
		}
		return cmp.Or(renamed[to], to)
	}
	var children []schema.Handle
	err := tx.Try(func(tx *store.Tx) error {
		s := spawner{objectSet: set, handles: handles, rewrite: rewrite}
		err := s.spawnAll(tx, o.Progress)
		if err != nil {
			return err
		}
		despawnAgain(tx, gone)
		children, err = s.settle(tx)
		return err
	})
	if fault, ok := errors.AsType[Fault](set.blame(err, handles)); ok {
		return Imported{}, Faults{fault}
	}
	if err != nil {
		return Imported{}, err
	}
	maps.DeleteFunc(renamed, func(_, h schema.Handle) bool { return !tx.Alive(h) })
	names := set.handlesByName(tx, handles)
	handles = slices.DeleteFunc(handles, func(h schema.Handle) bool { return !tx.Alive(h) })
	return Imported{Entities: append(handles, children...), Names: names, Handles: renamed, Warnings: listed(r)}, nil
}

// numberStandIns gives a new handle to each entity of another world. It is despawned at once, for its on_delete.
func numberStandIns(strangers []schema.Handle, next schema.Handle) map[schema.Handle]schema.Handle {
	standIns := map[schema.Handle]schema.Handle{}
	for i, h := range strangers {
		standIns[h] = next + schema.Handle(i)
	}
	return standIns
}

// despawnAgain has the world apply on_delete to the refs to entities that are long gone.
func despawnAgain(tx *store.Tx, gone []schema.Handle) {
	for _, h := range gone {
		tx.SpawnAt(h, "")
		tx.Despawn(h)
	}
}

// objectFiles returns the files that paths stand for, each once.
func objectFiles(fsys fs.FS, paths []string, r *source.Report) (files []source.File) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	seen := map[string]bool{}
	for _, given := range paths {
		for _, name := range objectFilesAt(fsys, path.Clean(given), r) {
			if !seen[name] {
				seen[name] = true
				files = append(files, source.File{FS: fsys, Path: name})
			}
		}
	}
	return files
}

func objectFilesAt(fsys fs.FS, name string, r *source.Report) []string {
	switch role := roleOf(name); {
	case isFolder(fsys, name):
		found := slices.DeleteFunc(listFiles(fsys, name, r), func(name string) bool { return !isObjectsFile(name, r) })
		if len(found) == 0 {
			r.Fail(source.Place{Path: name}, "the folder has no .gameobjects files")
		}
		return found
	case role == componentsFile || role == templateFile || role == sheetFile:
		r.Fail(source.Place{Path: name}, "only objects can be imported; a world gets its components and templates from the game that opens it")
		return nil
	}
	return []string{name}
}

func isObjectsFile(name string, r *source.Report) bool {
	if meant := meantName(name); roleOf(name) == noRole && roleOf(meant) == objectsFile {
		warnUnread(r, source.Place{Path: name}, meant)
	}
	return roleOf(name) == objectsFile
}

// warnOfUpgrades speaks up if files are of an export that the world has since had migrations beyond.
func warnOfUpgrades(tx *store.Tx, files []source.File, r *source.Report) {
	had := tx.World().Migrations()
	seen := map[string]bool{}
	for _, file := range files {
		folder := path.Dir(file.Path)
		if len(had) == 0 || seen[folder] || path.Base(folder) != objectsFolder {
			continue
		}
		seen[folder] = true
		s := readSettings([]source.File{{FS: file.FS, Path: path.Join(path.Dir(folder), settingsName)}}, &source.Report{})
		if later := lacking(had, s.migrations); len(s.migrations) > 0 && len(later) > 0 {
			r.Warn(s.migrationsAt, "the world has had %s since this export, and these objects have not", spell(later))
		}
	}
}

func (s *objectSet) checkHandles(tx *store.Tx, numbering Numbering, r *source.Report) {
	next := tx.Counters().NextHandle
	for _, o := range s.objects {
		switch {
		case o.handle == 0 || numbering == Renumber:
		case tx.Alive(o.handle):
			r.FailWith(s.place(o.at), store.ErrExists, "entity %d is alive; to add a copy of it, give --renumber (loader.Renumber in Go)", o.handle)
		case o.handle < next && numbering == Keep:
			r.FailWith(s.place(o.at), store.ErrExists, "handle %d is below the world's next one, %d, so it may have been another entity's; "+
				"give --restore if that entity is coming back, or --renumber for a new handle (loader.Restore and loader.Renumber in Go)", o.handle, next)
		}
	}
}

// isForeign reports whether the handles in an object may be those of another world.
func (s *objectSet) isForeign(at spot, tx *store.Tx, o ImportOptions) bool {
	origin := s.origin(at)
	if o.Numbering != Renumber || o.SameWorld || origin == nil {
		return false
	}
	return origin.settings.world == "" || origin.settings.world != tx.World().ID()
}

// checkOutwardRefs checks the refs that lead to none of the objects. It returns the entities that it accepts though
// they are not in the world: those that have despawned, and those of another world.
func (s *objectSet) checkOutwardRefs(tx *store.Tx, o ImportOptions, r *source.Report) (gone, strangers []schema.Handle) {
	next := tx.Counters().NextHandle
	for _, ref := range s.outward {
		switch foreign := s.isForeign(ref.at, tx, o); {
		case foreign && o.ApplyOnDelete:
			strangers = append(strangers, ref.to)
		case foreign:
			r.Fail(s.place(ref.at), "%s is %d, which is not among the imported objects, and may be another entity's handle in this world; "+
				"give --apply-on-delete to treat it as despawned, or --same-world if the export is of this world "+
				"(ApplyOnDelete and SameWorld in Go)", s.kinds[ref.kind].labels[ref.field], ref.to)
		case tx.Alive(ref.to):
		case ref.to >= next:
			s.failRef(ref, "", r)
		case o.ApplyOnDelete:
			gone = append(gone, ref.to)
		default:
			s.failRef(ref, "; if that entity has despawned for good, give --apply-on-delete (ApplyOnDelete in Go)", r)
		}
	}
	slices.Sort(gone)
	slices.Sort(strangers)
	return slices.Compact(gone), slices.Compact(strangers)
}
