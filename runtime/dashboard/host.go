package dashboard

import (
	"net"
	"net/http"
	"net/url"
	"strings"
)

// refuseForeignHosts keeps out a web site that points its own name at loopback,
// to read the dashboard through its visitor's browser.
func refuseForeignHosts(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
		if isLoopback(local) && !namesLoopback(r.Host) {
			http.Error(w, "on loopback, the dashboard answers only to localhost or a loopback address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

func namesLoopback(hostHeader string) bool {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostHeader}).Hostname()), ".")
	return name == "localhost" || strings.HasSuffix(name, ".localhost") || net.ParseIP(name).IsLoopback()
}
