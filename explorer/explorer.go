package explorer

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ecsql/ecsql/internal/inflight"
	"github.com/ecsql/ecsql/internal/remote"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// Options configure an explorer. The zero value shows the world and changes nothing.
type Options struct {
	// Loop adds the chart of tick time, and pause, step and resume, which do not need Writable. A game that calls
	// Step itself, not Run, must look at Loop.Paused for a pause to have effect.
	Loop *subsystems.Loop
	// Writable lets the page edit entities and rewind, and lets it and a shell run SQL that writes. A shell may then
	// call named commands too. A world opened read-only stays so.
	Writable bool
	// Title names the world on the page.
	Title string
	// Colour is the field that the map is first coloured by, as "component.field". The default is the template.
	Colour string
	// Hosts are the names, without ports, by which browsers may reach the explorer besides localhost and IP addresses.
	// Any other is refused, since a hostile site can point a name of its own at your machine.
	Hosts []string
	// QueryTimeout ends the page's SQL and edits, and a shell's writes, that take longer. A shell's reads hold up no tick,
	// and have no limit. The default is 5 seconds.
	QueryTimeout time.Duration
	// MaxRows is how many rows of a result are shown and lit up. The default is 10,000.
	MaxRows int
}

//go:embed page
var page embed.FS

type handler struct {
	Options
	source   *source
	visits   visits
	routes   map[string]route
	tickTime atomic.Int64      // of the running loop lately, in nanoseconds
	queries  chan struct{}     // holds a token for each running query
	running  inflight.Requests // the page's queries
	shells   inflight.Requests // the shells' writes and calls
}

// New returns the explorer of a world. It works under any prefix that ends in a slash, with or without
// [http.StripPrefix]. It starts no goroutine, and costs nothing while no page is open. While one is, it keeps a
// read-only world up with its file by calling [store.World.Refresh], and opens the file anew if that has come to
// have other declarations.
func New(w *store.World, o Options) http.Handler { return newHandler(w, o) }

func newHandler(w *store.World, o Options) *handler {
	if o.QueryTimeout <= 0 {
		o.QueryTimeout = 5 * time.Second
	}
	if o.MaxRows <= 0 {
		o.MaxRows = 10_000
	}
	o.Hosts = slices.Clone(o.Hosts)
	h := &handler{Options: o, source: newSource(w), queries: make(chan struct{}, maxQueries)}
	h.routes = map[string]route{
		"frame":    h.paced(mapRest, takes(h.frame)),
		"world":    h.paced(panelRest, takes(h.catalog)),
		"entity":   h.paced(panelRest, takes(h.entity)),
		"query":    h.paced(panelRest, takes(h.query)),
		"history":  h.paced(panelRest, takes(h.history)),
		"visit":    takes(h.visit),
		"rewind":   takes(h.rewind),
		"value":    takes(h.value),
		"status":   takes(h.status),
		"cancel":   takes(h.cancel),
		"complete": takes(h.complete),
		"set":      edits[setRequest](h),
		"add":      edits[addRequest](h),
		"remove":   edits[removeRequest](h),
		"spawn":    edits[spawnRequest](h),
		"load":     edits[loadRequest](h),
		"despawn":  edits[despawnRequest](h),
		"pause":    h.control(pause),
		"resume":   h.control(resume),
		"step":     h.control(step),
	}
	runtime.AddCleanup(h, (*source).close, h.source)
	return h
}

func (h *handler) world() *store.World { return h.source.current.Load() }

// close lets go at once of what time or the collector would.
func (h *handler) close() {
	h.visits.dropAll()
	h.source.close()
}

// ServeHTTP goes by the last part of the path alone, which is what frees the explorer from knowing its prefix.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	secure(w.Header())
	if err := h.admit(r); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	_, name := path.Split(r.URL.Path)
	switch answer, known := h.routes[name]; {
	case r.Method == http.MethodPost && name == "shell":
		h.serveShell(w, r)
	case r.Method == http.MethodPost && known:
		answer.serve(w, r)
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		serveFile(w, r, name)
	default:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
	}
}

func (h *handler) serveShell(w http.ResponseWriter, r *http.Request) {
	_ = h.source.follow() // The shell's own attempt reports a fault.
	remote.Server{World: h.world(), Loop: h.Loop, Title: h.Title, MayWrite: h.mayWrite, Timeout: h.QueryTimeout, Writes: &h.shells}.ServeHTTP(w, r)
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	asked, _, _ := strings.Cut(r.RequestURI, "?")
	if name == "" && asked != "" && !strings.HasSuffix(asked, "/") {
		// The page's links are relative, so its address must end in a slash. http.Redirect would resolve this one
		// against the stripped path.
		w.Header().Set("Location", "./"+path.Base(asked)+"/")
		w.WriteHeader(http.StatusFound)
		return
	}
	if name == "" {
		name = "index.html"
	}
	content, err := fs.ReadFile(page, "page/"+name)
	if err != nil {
		http.Error(w, "not found; the explorer's own address ends in a slash", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", contentType(name))
	_, _ = w.Write(content)
}

// contentType does not ask package mime, which on some systems calls a script plain text.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/html; charset=utf-8"
}
