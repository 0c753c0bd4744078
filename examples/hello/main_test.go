package main

import "os"

func Example() {
	dir, err := os.MkdirTemp("", "hello")
	check(err)
	defer os.RemoveAll(dir)
	back, err := os.Getwd()
	check(err)
	check(os.Chdir(dir))
	main()
	main()
	check(os.Chdir(back))
	// Output:
	// the ship is at (3, 4)
	// the ship is at (6, 8)
}
