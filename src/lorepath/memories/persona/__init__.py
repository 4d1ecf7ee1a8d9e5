"""Persona memory: how this person wants things done. Only their own words make preferences."""
