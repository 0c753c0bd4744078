package mirror

import (
	"cmp"
	"net/http"
	"path"
	"time"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// Options configure a [Server]. The zero value of each limit means its default.
type Options struct {
	// Public lists what all who see an entity are sent, and Private what its owner alone is. Nothing else is sent. A name
	// is "component", "component.field" or "entity.template". A private field is so in a public component too.
	Public, Private []string

	// Admit says who a request is from, or why it is refused; see [Refuse]. It is called for each connection, so also when
	// a client connects again, and on many goroutines at once. The request's context ends with the connection.
	Admit func(*http.Request) (Viewer, error)

	// Origins lists the other sites whose pages may connect, as patterns such as "*.example.com" or "https://example.com".
	Origins []string

	// MaxClients is how many may be connected at once. The default is 1,000.
	MaxClients int
	// MaxMessage is the size in bytes of the largest message from a client, at least 128. The default is 16,384.
	MaxMessage int
	// MaxCommandRate is how many commands a client may call in a second, and in one burst. The default is 60.
	MaxCommandRate int
	// Timeout is how long a client may take to be admitted, or go without reading, before it is dropped. The default is
	// 30 seconds.
	Timeout time.Duration
}

// A Viewer is who a client is, for as long as its connection lasts.
type Viewer struct {
	// Entity is the one that its commands run on behalf of. It sees and owns it. A spectator has none.
	Entity store.Handle

	// Sees returns the condition for what else it sees. It is asked with a view of each version that may be sent, so the
	// condition can follow the entity about. Nil sees nothing else, and the zero Condition everything.
	Sees func(*store.Tx) store.Condition
	// Owns is Sees for the entities whose private fields it sees as well, such as what it carries.
	Owns func(*store.Tx) store.Condition

	// Commands names those of the loop's commands that it may call.
	Commands []string

	// Leave is called once, when the connection has ended. The same player may have been admitted again by then.
	Leave func()
}

func (o Options) withDefaults() Options {
	o.MaxClients = cmp.Or(o.MaxClients, 1000)
	o.MaxMessage = cmp.Or(o.MaxMessage, 16<<10)
	o.MaxCommandRate = cmp.Or(o.MaxCommandRate, 60)
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	return o
}

func (o Options) check() error {
	switch {
	case o.Admit == nil:
		return misuse("a mirror's server needs Options.Admit")
	case o.MaxClients < 0 || o.MaxCommandRate < 0:
		return misuse("MaxClients and MaxCommandRate cannot be negative")
	case o.MaxMessage < 128:
		return misuse("MaxMessage is %d, but must be at least 128", o.MaxMessage)
	case o.Timeout < time.Millisecond:
		return misuse("Timeout is %v, but must be at least a millisecond", o.Timeout)
	}
	for _, pattern := range o.Origins {
		if _, err := path.Match(pattern, ""); err != nil {
			return misuse("the origin %q: %w", pattern, err)
		}
	}
	return nil
}

func misuse(format string, args ...any) error {
	return sentinel.Errorf(store.ErrMisuse, format, args...)
}
