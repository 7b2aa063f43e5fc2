package dashboard

// For tests that supply figures of their own, or must not listen at an address.
var (
	NewHandler    = newHandler
	ListenAddress = listenAddress
)
