// Package sqlcompiled tests that compiling changes no result. It runs seeded random statements on two equal worlds, of
// which one has [store.Options.InterpretSQL], and compares rows, their order and types, counts, errors and digests.
//
// For a million statements, or to repeat one world:
//
//	go test ./tests/sqlcompiled -worlds 2000 -timeout 0
//	go test ./tests/sqlcompiled -first 417 -worlds 1
package sqlcompiled
