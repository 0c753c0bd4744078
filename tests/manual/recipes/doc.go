// Package recipes runs the code of docs/recipes.md.
package recipes
