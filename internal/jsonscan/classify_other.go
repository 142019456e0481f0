//go:build !amd64 || purego

package jsonscan

func classify(dst []classes, data []byte) { classifyPortable(dst, data) }
