isoslab_add_pytest(Layout.Folders test_layout.py)
