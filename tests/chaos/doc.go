// Package chaos holds package cluster to its promises under faults. Three NATS servers, and the leaders and standbys of
// the zones, are processes of their own. The tests kill them, pause them, cut them off through proxies on loopback, wipe
// their disks, and damage their streams.
//
// For long runs:
//
//	go test ./tests/chaos -run Faults -faults 500 -seed 7 -timeout 2h -v
//	go test ./tests/chaos -run Shared/LargeBackup -backup-mb 1000 -timeout 1h -v
package chaos
