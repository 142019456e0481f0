package main

import "errors"

type submitCmd struct{}

func (*submitCmd) Run() error { return errors.New("submit is not built yet") }
