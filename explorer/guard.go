package explorer

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// policy lets the page load only its own files. Trusted types with no policy make the browser refuse any string as
// markup, should a script of ours ever try.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func secure(h http.Header) {
	h.Set("Content-Security-Policy", policy)
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin") // the address may hold a token
	h.Set("Cache-Control", "no-store")
}

// admit refuses what another site could make a browser send. All that touches the world is a POST.
func (h *handler) admit(r *http.Request) error {
	if name := (&url.URL{Host: r.Host}).Hostname(); !h.answersTo(name) {
		return fmt.Errorf("the explorer does not answer to the name %q; use localhost, or add the name to Options.Hosts", name)
	}
	if http.NewCrossOriginProtection().Check(r) != nil {
		return errors.New("the explorer takes requests only from its own page")
	}
	return nil
}

func (h *handler) answersTo(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	is := func(host string) bool { return strings.EqualFold(host, name) }
	return is("localhost") || slices.ContainsFunc(h.Hosts, is)
}

// mayWrite returns why the page may not write, or nil.
func (h *handler) mayWrite() error {
	switch {
	case h.world().ReadOnly():
		return refusal{http.StatusForbidden, "the world is open read-only, and shows the newest saved tick"}
	case !h.Writable:
		return refusal{http.StatusForbidden, "the explorer is read-only, since writing was not turned on"}
	}
	return nil
}
