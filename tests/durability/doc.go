// Package durability holds the harnesses that try to make a world lose something: kills, power loss, full disks, damaged
// and hostile files, other processes, and long runs. It has only tests. Each is brief and seeded by default;
// docs/durability.md lists the promises, and the flags for long runs.
package durability
