package explorer

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ecsql/ecsql/store"
)

// A Server is an explorer that listens on loopback.
type Server struct {
	explorer *handler
	address  net.Addr
	token    string
	server   *http.Server
	busy     sync.RWMutex // read-locked by each request
	closed   bool
	stop     func() error
}

// Listen serves the explorer of a world in the background, until [Server.Close]. It answers only under [Server.URL],
// which holds a random token.
//
// The address is a port, or a loopback host and a port: "7070", ":7070", "localhost:7070" or "[::1]:7070". Without a
// host it is 127.0.0.1, and "" or port 0 picks a free port, the same as last time if it can. Any other host is an error;
// to reach the explorer from another machine, forward the port or mount [New] behind your own authentication.
func Listen(address string, w *store.World, o Options) (*Server, error) {
	loopback, err := loopbackAddress(address)
	if err != nil {
		return nil, fmt.Errorf("explorer: cannot listen on %q: %w", address, err)
	}
	listener, err := listenOn(loopback, o.Title)
	if err != nil {
		return nil, fmt.Errorf("explorer: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{explorer: newHandler(w, o), address: listener.Addr(), token: strings.ToLower(rand.Text())}
	s.server = &http.Server{
		Handler:           http.HandlerFunc(s.serve),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
	}
	served := make(chan error, 1)
	go func() { served <- s.server.Serve(listener) }()
	s.stop = sync.OnceValue(func() error {
		cancel()
		err := s.server.Close()
		if failure := <-served; !errors.Is(failure, http.ErrServerClosed) {
			return failure
		}
		return err
	})
	return s, nil
}

// listenOn takes, for port 0, the same port each time that a game starts in the same folder, unless that one is taken.
// A browser keeps what the page remembers by port.
func listenOn(address netip.AddrPort, title string) (net.Listener, error) {
	if address.Port() == 0 {
		const firstDynamic, count = 49152, 16384
		folder, _ := os.Getwd() // Without it, the title alone chooses.
		usual := firstDynamic + crc32.ChecksumIEEE([]byte(folder+title))%count
		listener, err := net.Listen("tcp", netip.AddrPortFrom(address.Addr(), uint16(usual)).String())
		if err == nil {
			return listener, nil
		}
	}
	return net.Listen("tcp", address.String())
}

func loopbackAddress(address string) (netip.AddrPort, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, portText, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(cmp.Or(portText, "0"), 10, 16)
	if err != nil || portErr != nil {
		return netip.AddrPort{}, errors.New("an address is a port up to 65535, or a host and a port, such as localhost:7070")
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	if err != nil || !ip.IsLoopback() {
		return netip.AddrPort{}, errors.New("the host must be localhost or a loopback address")
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}

// URL returns the page's address. Anyone on this machine who learns it can use the explorer.
func (s *Server) URL() string { return "http://" + s.address.String() + "/" + s.token + "/" }

// Close stops listening, cancels the queries under way and waits for them, so that the world can be closed next.
// It may be called again.
func (s *Server) Close() error {
	err := s.stop()
	s.busy.Lock()
	defer s.busy.Unlock()
	s.closed = true
	s.explorer.close()
	return err
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.busy.RLock()
	defer s.busy.RUnlock()
	token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case s.closed:
		http.Error(w, "the explorer is closed", http.StatusServiceUnavailable)
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(w, "the address lacks the explorer's token, which is new each time that it starts", http.StatusForbidden)
	default:
		http.StripPrefix("/"+s.token, s.explorer).ServeHTTP(w, r)
	}
}
