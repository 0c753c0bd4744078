package store

import (
	"io/fs"
	"log/slog"
	"time"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Memory is the path of a world that has no file.
const Memory = ":memory:"

// Options say how to open a world. With none, Open takes an existing file as it describes itself.
type Options struct {
	// Schema declares the components. Its templates replace the file's of the same name, and the others stay.
	// Nil means the file's own, so the file must exist.
	Schema *schema.Schema

	// Init runs in the transaction that creates the world, and at no later Open. If it fails, no file is left.
	Init func(*Tx) error
	// From is a world's file that this one starts as a copy of, in place of Init. The path must not exist yet.
	From string
	// Seed is that of a new world. It fixes the random numbers of subsystems and noise() in SQL.
	Seed int64
	// PageSize is that of a new file, one made by From included: a power of two from 4096 to 65536. Zero means that of
	// From, or else 16384. Give 4096 to a world whose loaded entities will lie scattered among many unloaded ones.
	PageSize int

	// ReadOnly opens the last saved tick, also beside a running game. It takes no lock and changes nothing.
	ReadOnly bool
	// SaveEvery moves saving to a goroutine that runs at this interval, so that no Update waits for the disk. A crash
	// then loses about that much, and never part of a transaction. With zero, each Update is saved before it returns.
	SaveEvery time.Duration
	// Fsync makes each save wait until the disk has it, so that it survives a power loss as well as a killed process.
	Fsync bool

	// KeepTicks holds so many ticks before the newest in memory, for [World.At] and [World.Rewind].
	KeepTicks int
	// KeepBytes bounds the pages and patches that those hold: the oldest go first. Zero means 256 MiB.
	KeepBytes int64
	// History has the file keep so much of its past, for At, ecs_history and replays. The file stores this setting and the
	// next two, and every writer honours them: zero leaves each as it is, and [NoHistory] turns history off and drops it.
	// They do nothing for [Memory] or with ReadOnly.
	History time.Duration
	// HistoryBytes bounds the history: the oldest commits go first. It is 1 GiB until it is set.
	HistoryBytes int64
	// SampleEvery is how often, in the game's time, history records what subsystems do to hot values. It is a second until
	// it is set.
	SampleEvery time.Duration
	// At opens the world as it was at a moment of the file's history, and implies ReadOnly. Its persistent values are exact,
	// and its hot ones those of the sample before.
	At Moment

	// Migrations has the game's migration files at its root. See package migrations.
	Migrations fs.FS
	// GoMigrations are the game's migrations in Go.
	GoMigrations []migrations.Func
	// Progress is told how far an upgrade has come.
	Progress func(step string, done, total int64)

	// TreeCapacity is the number of entities above which a node of the quad tree splits.
	// Zero means [spatial.DefaultCapacity].
	TreeCapacity int
	// Goroutines is how many run [Tx.Parallel] and a parallel Each, and rebuild the quad tree. It changes no result.
	// Zero means GOMAXPROCS.
	Goroutines int
	// InterpretSQL has SQLite run every statement, also those that would be compiled. It changes no result.
	InterpretSQL bool

	// Logger is told of failed saves and upgrades, and by a loop of failed ticks and isolated failures. Nil logs nothing.
	Logger *slog.Logger
}

// NoHistory is the [Options.History] that turns it off.
const NoHistory time.Duration = -1

// implied returns the options with what follows from them.
func (o Options) implied() Options {
	o.ReadOnly = o.ReadOnly || !o.At.IsZero()
	return o
}

func (o Options) check(path string) error {
	switch {
	case o.SaveEvery < 0 || o.TreeCapacity < 0 || o.Goroutines < 0:
		return misuse("SaveEvery, TreeCapacity and Goroutines cannot be negative")
	case o.KeepTicks < 0 || o.KeepBytes < 0 || o.HistoryBytes < 0 || o.SampleEvery < 0:
		return misuse("KeepTicks, KeepBytes, HistoryBytes and SampleEvery cannot be negative")
	case o.History < 0 && o.History != NoHistory:
		return misuse("History cannot be %v; to turn it off, use NoHistory", o.History)
	case o.PageSize != 0 && (o.PageSize < 4096 || o.PageSize > 65536 || o.PageSize&(o.PageSize-1) != 0):
		return misuse("PageSize is %d, but must be a power of two from 4096 to 65536", o.PageSize)
	case o.ReadOnly && (path == Memory || o.From != ""):
		return misuse("ReadOnly opens an existing file, so it does not go with %s or From", Memory)
	}
	return nil
}

func (o Options) tree() state.TreeOptions {
	return state.TreeOptions{Capacity: o.TreeCapacity, Goroutines: o.Goroutines}
}

// logger returns the Logger, or one that discards.
func (o Options) logger() *slog.Logger {
	if o.Logger == nil {
		return slog.New(slog.DiscardHandler)
	}
	return o.Logger
}

// Logger returns [Options.Logger], or a logger that discards if none was set.
func (in insideWorld) Logger() *slog.Logger { return in.Of.options.logger() }
