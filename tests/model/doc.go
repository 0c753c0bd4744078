// Package model tests package store against a naive world of maps.
//
// A seeded player makes random transactions in both at once, and compares all that can be read from them. The same seed
// is played in memory, saved at each commit and saved in the background, and must see everything in the same order.
//
//	go test ./tests/model -seeds 500           # a long run
//	go test ./tests/model -first 17 -seeds 1   # one seed again
package model
