// Package schema declares what a world can hold: components, their fields, and templates of entities.
//
// A component is declared by a Go struct ([Of]), by a [Component] literal, or in YAML through package loader. [New]
// checks the declarations together and returns a [Schema], which never changes; [Schema.WithTemplates] returns
// another that has templates too. The package does no I/O.
//
// Where a field's value travels without its struct (a default, a template, a tool), it is an `any` that holds the Go
// type of the field: see [Type].
//
// Names of components and fields are letters of any script, digits and underscores. Two names that differ only in case
// or underscores are the same name. A field cannot be called handle, nor instance if its component is multiple; a
// component cannot be called entity, near, nearest or none, or start with ecs_, sqlite_ or pragma_.
package schema
