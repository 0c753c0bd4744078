//go:build !amd64

package kernel

func fastest() Set { return portable }
