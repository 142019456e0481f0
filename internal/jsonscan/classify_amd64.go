//go:build !purego

package jsonscan

import "golang.org/x/sys/cpu"

func classify(dst []classes, data []byte) {
	if !cpu.X86.HasAVX2 {
		classifyPortable(dst, data)
		return
	}
	classifyAVX2(dst, data[:len(dst)*blockSize])
}

//go:noescape
func classifyAVX2(dst []classes, data []byte)
