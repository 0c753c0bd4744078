// Package sqldiff tests that SQL means on the live tables what it means in SQLite. It runs seeded random statements on a
// world and on plain STRICT copies of its tables, and compares every result and, after each write, every row.
//
// For a long run, or to repeat one world:
//
//	go test ./tests/sqldiff -worlds 2000
//	go test ./tests/sqldiff -first 417 -worlds 1
package sqldiff
