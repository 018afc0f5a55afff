cmake_minimum_required(VERSION 3.20)
project(opconform_native LANGUAGES C)
