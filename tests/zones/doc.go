// Package zones holds package cluster to its promises under faults. Three NATS servers, and the leaders and standbys of
// two zones, are processes of their own. The tests kill them, pause them, and cut them off through proxies on loopback.
//
// For a long run:
//
//	go test ./tests/zones -run Faults -faults 500 -seed 7 -timeout 2h -v
package zones
