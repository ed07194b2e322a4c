scalaVersion := "2.12.8"
